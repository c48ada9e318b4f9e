import { relative, resolve } from 'node:path';
import { UserError } from '../../base/errors.js';
import { counted } from '../../base/values.js';
import { FrozenFile } from '../../adapters/config/frozen-file.js';
import type { Config } from '../../adapters/config/schema.js';
import { wantedRewrites, type WantedRewrite } from '../../core/corpus/wanted-rewrites.js';
import { suitesFor } from '../../features/runs/plan.js';
import { keyOfRewrite } from '../../core/strategies/rewrites.js';
import { createAgent } from '../../adapters/upstream/client.js';
import { faultOf, Freezer } from './freezer.js';
import { loadConfiguredProject } from './project.js';
import { oneLine } from '../output/terminal.js';

export interface FreezeOptions {
  config?: string;
  suite?: string[];
  check?: boolean;
  prune?: boolean;
}

const MOST_LISTED = 20;
const PROGRESS_EVERY = 25;

/** Gives the exit code. */
export async function freeze(options: FreezeOptions): Promise<number> {
  const { config, corpus } = await loadConfiguredProject(options.config);
  const suites = suitesFor({ suites: options.suite }, corpus);
  const file = new FrozenFile(resolve(config.directory, config.frozen));
  const name = oneLine(relative('.', file.path));
  const wanted = (): WantedRewrite[] => wantedRewrites(suites, corpus, (each) => file.textOf(each));
  // A text can also go bad in the file, when someone edits it or its case's check.
  const missing = (): WantedRewrite[] => wanted().filter((each) => faultOf(each, file.textOf(each) ?? ''));

  const faults = options.check || missing().length === 0 ? undefined : await askFor(missing, file, config);
  const left = missing();
  for (const each of left.slice(0, MOST_LISTED)) {
    const text = file.textOf(each);
    const why = faults?.get(keyOfRewrite(each)) ?? (text === undefined ? 'not frozen' : faultOf(each, text));
    console.error(oneLine(`${each.case}, ${each.strategy} ${each.variant}: ${why}`));
  }
  if (left.length > 0) {
    const cure = options.check ? 'run siskin freeze' : 'run siskin freeze again, or write them into the file yourself';
    console.error(`${name} lacks ${counted(left.length, 'text')}: ${cure}.`);
    return options.check ? 1 : 2;
  }
  const needed = wanted();
  if (options.prune) console.log(`Dropped ${counted(file.keepOnly(needed), 'text')} that no suite uses.`);
  console.log(
    needed.length === 0
      ? 'Nothing to freeze: no suite uses paraphrase or translate.'
      : `${name} holds the ${counted(needed.length, 'text')} that the suites need.`,
  );
  return 0;
}

/** Gives the faults, by key. */
async function askFor(missing: () => WantedRewrite[], file: FrozenFile, config: Config): Promise<Map<string, string>> {
  const { rewriter: endpoint, concurrency } = config;
  if (!endpoint) throw new UserError('siskin freeze needs a model: add rewriter: {url, model} to the configuration');
  let done = 0;
  const onProgress = (): void => void (++done % PROGRESS_EVERY === 0 && console.error(`${done} done`));
  const agent = createAgent();
  const freezer = new Freezer({ file, agent, endpoint, concurrency, onProgress });
  try {
    // Each round uncovers the next layer: the translations of the paraphrases, say.
    for (;;) {
      const round = missing().filter((each) => !freezer.faults.has(keyOfRewrite(each)));
      if (round.length === 0) return freezer.faults;
      console.error(`Asking ${oneLine(endpoint.model)} for ${counted(round.length, 'text')}.`);
      await freezer.freeze(round);
    }
  } finally {
    await agent.destroy();
    const advice = freezer.added > 0 ? ' Read them, commit the file, and restart the sidecar.' : '';
    console.log(`Froze ${counted(freezer.added, 'text')}, for ${freezer.tokens} tokens.${advice}`);
  }
}
