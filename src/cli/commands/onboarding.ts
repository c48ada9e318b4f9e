import type { Command } from 'commander';

export function onboardingCommands(_program: Command): void {}
