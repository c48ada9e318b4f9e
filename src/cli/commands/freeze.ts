import type { Command } from 'commander';

export function freezeCommands(_program: Command): void {}
