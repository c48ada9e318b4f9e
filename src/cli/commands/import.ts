import type { Command } from 'commander';
import type { ImportOptions } from '../import/import.js';

export function importCommands(program: Command): void {
  program
    .command('import')
    .description('write a siskin.yaml and a suite from a promptfoo red-team configuration')
    .argument('[file]', "promptfoo's file", 'promptfooconfig.yaml')
    .option('--upstream <url>', 'the address of the provider that the application calls')
    .option('--target <name>', 'the label or id of the target to take (default: the first)')
    .option('-o, --output <file>', 'the configuration to write; the suite goes in suites/ beside it', 'siskin.yaml')
    .option('--force', 'replace the files if they exist')
    .option('--json', 'print the files, variables and notes as JSON')
    .action(async (file: string, options: ImportOptions) => {
      await (await import('../import/import.js')).importPromptfoo(file, options);
    });
}
