import type { Command } from 'commander';

export function corpusCommands(_program: Command): void {}
