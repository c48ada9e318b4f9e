import { execFile } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { digest } from '../../base/hash.js';
import { nearest } from '../../base/schema.js';
import { objectOf } from '../../base/values.js';
import { canaryKindSchema } from '../../core/canary/kinds.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { unselected } from '../../core/corpus/selection-faults.js';
import type { Suite } from '../../core/corpus/suite.js';
import { Checks } from '../../core/score/checks/checks.js';
import { Strategies } from '../../core/strategies/strategies.js';
import { readCaseFiles, type CaseFiles } from './case-files.js';
import { eachOnce, entriesIn, filesIn, holdsSuites, type DataFile } from './data-files.js';
import type { FileValue } from './document.js';
import { loadExtensions, type Extensions } from './extensions.js';
import { packagePath } from './package-root.js';
import type { Problem } from './problems.js';
import { readSuiteFiles, type SuiteContext } from './suite-files.js';

export interface CorpusLocation {
  corpus: string[];
  /** Files, folders and `builtin:ID`. Absent: the built-in suites are the default. */
  suites?: string[] | undefined;
  /** Files and folders that were named without their kind: cases, suites or both. */
  loose?: string[];
  extensions?: Promise<Extensions>;
  /** The configuration that named them. */
  config?: FileValue;
}

const BUILT_IN = 'builtin:';

/** Reads the paths from a configuration that may have faults elsewhere, so that the corpus's are listed with them. */
export function locateCorpus(config: FileValue, directory: string): CorpusLocation {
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

const builtIn = (folder: string): DataFile[] => filesIn([packagePath(folder)], true);

interface BuiltIns extends Pick<Corpus, 'canaryKinds'> {
  files: DataFile[];
  read: CaseFiles;
  problems: Problem[];
}

/** They do not change while a process lives, and reading them is most of what a further sidecar costs to start. */
let readOnce: BuiltIns | undefined;

function readBuiltIns(): BuiltIns {
  const problems: Problem[] = [];
  const canaryKinds = entriesIn(builtIn('canaries'), problems).flatMap(
    ({ fileValue }) => fileValue.parse(canaryKindSchema) ?? [],
  );
  const files = builtIn('corpus');
  return { canaryKinds, files, read: readCaseFiles(files, { checks: new Checks(), canaryKinds }, problems), problems };
}

/** Adds each fault to `problems`, and gives all that could be read. */
export async function loadCorpus(location: CorpusLocation, problems: Problem[]): Promise<Corpus> {
  const own = await location.extensions;
  const [checks, strategies] = [new Checks(own?.checks), new Strategies(own?.strategies)];
  const before = problems.length;
  const shipped = (readOnce ??= readBuiltIns());
  const { canaryKinds } = shipped;
  problems.push(...shipped.problems);
  const loose = filesIn(location.loose ?? [], false);
  const looseSuites = loose.filter(holdsSuites);
  const caseFiles = eachOnce([
    ...shipped.files,
    ...filesIn(location.corpus, false, true),
    ...loose.filter((file) => !looseSuites.includes(file)),
  ]).slice(shipped.files.length);
  const { pluginOrigins, ...read } = readCaseFiles(caseFiles, { checks, canaryKinds }, problems, shipped.read);
  const { cases, frames, warnings } = read;
  const context = { ...read, strategies, complete: problems.length === before };
  const builtInSuites = readSuiteFiles(builtIn('suites'), context, problems);
  const configured = defaultSuites(location, builtInSuites, context, problems);
  const isNew = ({ path }: DataFile): boolean =>
    ![...configured, ...builtInSuites].some(({ origin }) => origin.file === path);
  const suites = [...configured, ...readSuiteFiles(looseSuites.filter(isNew), context, problems)];
  if (problems.length === before) warnings.push(...unselected(cases, suites));
  return {
    ...read,
    canaryKinds,
    suites,
    builtInSuites,
    checks,
    strategies,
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
