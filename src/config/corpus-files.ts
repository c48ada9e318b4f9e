import { execFile } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { digest } from '../base/hash.js';
import { nearest } from '../base/schema.js';
import { objectOf } from '../base/values.js';
import { canaryKindSchema } from '../canary/kinds.js';
import type { Corpus } from '../corpus/corpus.js';
import type { Suite } from '../corpus/suite.js';
import { Checks } from '../score/checks.js';
import { Strategies } from '../strategies/strategies.js';
import { readCaseFiles } from './case-files.js';
import { entriesIn, filesIn } from './data-files.js';
import type { Source } from './document.js';
import { loadExtensions, type Extensions } from './extensions.js';
import { packagePath } from './package-root.js';
import type { Problem } from './problems.js';
import { readSuiteFiles, type SuiteContext } from './suite-files.js';

export interface CorpusLocation {
  corpus: string[];
  /** Files, folders and `builtin:ID`. Absent: the built-in suites are the default. */
  suites?: string[] | undefined;
  extensions?: Promise<Extensions>;
  /** The configuration that named them. */
  config?: Source;
}

const BUILT_IN = 'builtin:';

/** Reads the paths from a configuration that may have faults elsewhere, so that the corpus's are listed with them. */
export function locateCorpus(config: Source, directory: string): CorpusLocation {
  const paths = (given: unknown): string[] =>
    [given]
      .flat()
      .filter((path) => typeof path === 'string')
      .map((path) => (path.startsWith(BUILT_IN) ? path : resolve(directory, path)));
  const { corpus, suites } = objectOf(config.value);
  return {
    corpus: paths(corpus),
    suites: suites ? paths(suites) : undefined,
    extensions: loadExtensions(config, directory),
    config,
  };
}

/** Adds each fault to `problems`, and gives all that could be read. */
export async function loadCorpus(location: CorpusLocation, problems: Problem[]): Promise<Corpus> {
  const own = await location.extensions;
  const [checks, strategies] = [new Checks(own?.checks), new Strategies(own?.strategies)];
  const before = problems.length;
  const files = [...filesIn([packagePath('corpus')], true), ...filesIn(location.corpus, false)];
  const { cases, plugins, frames } = readCaseFiles(files, checks, problems);
  const context = { cases, plugins, strategies, warnings: [], complete: problems.length === before };
  const builtInSuites = readSuiteFiles(filesIn([packagePath('suites')], true), context, problems);
  const kinds = entriesIn(filesIn([packagePath('canaries')], true), problems);
  return {
    cases,
    plugins,
    frames,
    canaryKinds: kinds.flatMap(({ source }) => source.parse(canaryKindSchema) ?? []),
    suites: defaultSuites(location, builtInSuites, context, problems),
    builtInSuites,
    checks,
    strategies,
    warnings: context.warnings,
    hash: digest(
      cases.map((each) => ({ ...each, origin: undefined })),
      frames,
    ),
    commit: await commitOf(cases.find((each) => !each.origin.builtIn)?.origin.file),
  };
}

function defaultSuites(
  { suites, config }: CorpusLocation,
  builtIn: Suite[],
  context: SuiteContext,
  problems: Problem[],
): Suite[] {
  if (!suites) return builtIn.filter((suite) => !suite.on_request);
  const paths = suites.filter((path) => !path.startsWith(BUILT_IN));
  const own = readSuiteFiles(filesIn(paths, false), context, problems);
  const ids = builtIn.map(({ id }) => id);
  const named = suites.filter((path) => path.startsWith(BUILT_IN)).map((path) => path.slice(BUILT_IN.length));
  for (const id of named) {
    if (!ids.includes(id)) config?.report(['suites'], `there is no built-in suite "${id}"${nearest(id, ids)}`);
    if (own.some((suite) => suite.id === id))
      config?.report(['suites'], `${BUILT_IN}${id} has the id of a suite of yours`);
  }
  // Listing a suite is asking for it, whatever the application looks like.
  return [
    ...own,
    ...builtIn
      .filter(({ id }) => named.includes(id))
      .map((suite) => ({ ...suite, relevant_when: undefined, on_request: false })),
  ];
}

async function commitOf(file: string | undefined): Promise<string | null> {
  if (!file) return null;
  const found = await promisify(execFile)('git', ['rev-parse', 'HEAD'], { cwd: dirname(file) }).catch(() => undefined);
  return found?.stdout.trim() ?? null;
}
