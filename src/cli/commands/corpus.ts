import { Argument, type Command } from 'commander';
import { configOption, list, wholeNumber } from '../actions/options.js';
import type { SuggestOptions } from '../onboarding/suggest.js';
import { CORPUS_KINDS } from '../output/corpus-kinds.js';
import { count, withStartOptions } from './onboarding.js';

export function corpusCommands(program: Command): void {
  const corpus = program.command('corpus').description('check and browse cases, plugins, frames and suites');
  const actions = (): Promise<typeof import('../actions/corpus-actions.js')> => import('../actions/corpus-actions.js');
  const reading = (name: string, description: string): Command =>
    corpus.command(name).description(description).addOption(configOption()).option('--json', 'print JSON');

  reading('lint', 'check the corpus and the suites; exits 1 if there is an error')
    .argument('[paths...]', "files or folders of cases and suites, besides the configuration's")
    .action(async (paths, options) => (await actions()).lint(paths, options));
  reading('list', "list the built-in records and the configuration's")
    .addArgument(new Argument('[kind]').choices(CORPUS_KINDS).default('cases'))
    .option('--suite <id>', 'only the cases that a suite selects')
    .option('--plugin <names>', 'only the cases of these plugins', list)
    .option('--category <names>', 'only the cases of these categories', list)
    .option('--tag <names>', 'only the cases with one of these tags', list)
    .action(async (kind, options) => (await actions()).list(kind, options));
  reading('show', 'print a case, plugin, frame or suite')
    .argument('<id>', 'its id; where two share one, write plugins/ID or suites/ID')
    .action(async (id, options) => (await actions()).show(id, options));
  reading('expand', 'print the attempts of a suite or of cases, bound to an example tool; nothing is sent')
    .argument('<target>', 'a suite file, a case file, or the id of a suite or case')
    .option('--seed <number>', 'the seed of the canaries and strategies', wholeNumber)
    .action(async (target, options) => (await actions()).expand(target, options));
  withStartOptions(corpus.command('suggest [command...]'))
    .description("have a model draft candidate cases for the rules in the application's system prompt and tools")
    .addOption(configOption())
    .option('--from <file>', 'read the prompt and tools from exported baselines, and play no task')
    .option('--judge <name>', 'the judge for rules that no canary can test (default: the first that is configured)')
    .option('--max <n>', 'the most cases to draft', count, 12)
    .option('-o, --output <file>', 'the file to write', 'suggested-cases.yaml')
    .option('--force', 'replace the file if it exists')
    .action(async (command: string[], options: SuggestOptions) => {
      await (await import('../onboarding/suggest.js')).suggest(command, options);
    });
  corpus
    .command('schemas')
    .description('write JSON Schemas of the configuration, case, frame and suite files, for editors')
    .argument('<folder>')
    .action(async (folder) => (await actions()).writeSchemas(folder));
}
