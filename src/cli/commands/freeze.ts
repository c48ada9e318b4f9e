import { Option, type Command } from 'commander';
import type { FreezeOptions } from '../actions/freeze-action.js';
import { configOption, list } from '../actions/options.js';

export function freezeCommands(program: Command): void {
  program
    .command('freeze')
    .description("have a model write the suites' paraphrases and translations, into a file to commit")
    .addOption(configOption())
    .option('--suite <ids>', 'only these suites (default: the configured ones)', list)
    .option('--check', 'ask no model; exit 1 if the file lacks a text')
    .addOption(new Option('--prune', 'drop the texts that no configured suite uses').conflicts(['suite', 'check']))
    .action(async (options: FreezeOptions) => {
      process.exitCode = await (await import('../actions/freeze-action.js')).freeze(options);
    });
}
