import type { Command } from 'commander';

export function judgeCommands(_program: Command): void {}
