import type { Command } from 'commander';

export function findingsCommands(_program: Command): void {}
