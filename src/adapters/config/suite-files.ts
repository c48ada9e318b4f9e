import { UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { isHpdSuite } from '../../core/corpus/hpd-suite.js';
import { findPlugin } from '../../core/corpus/plugin.js';
import { isPromptfoo } from '../../core/corpus/promptfoo.js';
import { doubtsAbout, unknownNamesIn } from '../../core/corpus/selection-faults.js';
import { combinationsOf, excessOfSuite } from '../../core/corpus/size.js';
import { selectCases, suiteSchema, type Selection, type Suite } from '../../core/corpus/suite.js';
import { checkOfEvaluator } from '../../core/score/checks/hpd-evaluators.js';
import type { StrategyChain } from '../../core/strategies/types.js';
import { entriesIn, firstOfEachId, type DataFile, type Entry } from './data-files.js';
import { readHpdSuite, type WrittenSuite } from './hpd-files.js';
import type { Problem } from './problems.js';
import { readPromptfooSuite } from './promptfoo-files.js';

/** What suites are read against. Their warnings are added to it. */
export type SuiteContext = Pick<Corpus, 'cases' | 'plugins' | 'frames' | 'strategies' | 'warnings'> & {
  /** False when some cases could not be read: a suite is not then blamed for naming them. */
  complete: boolean;
};

export function readSuiteFiles(files: readonly DataFile[], context: SuiteContext, problems: Problem[]): Suite[] {
  const isFirst = firstOfEachId(problems);
  return entriesIn(files, problems)
    .flatMap((entry) => readSuite(entry, context) ?? [])
    .filter(({ id, origin }) => isFirst(id, origin));
}

function readSuite({ fileValue, origin }: Entry, context: SuiteContext): Suite | undefined {
  const { cases, plugins, frames, strategies, warnings } = context;
  const warn = (path: (string | number)[], message: string): void =>
    void warnings.push({ file: origin.file, line: fileValue.lineOf(path), message });
  const native = (): WrittenSuite | undefined => {
    const record = fileValue.parse(suiteSchema);
    return record && { record, locate: (path) => path };
  };
  const written = isPromptfoo(fileValue.value)
    ? readPromptfooSuite(fileValue, context, warn)
    : isHpdSuite(fileValue.value)
      ? readHpdSuite(fileValue, warn)
      : native();
  if (!written) return undefined;
  const { record, locate } = written;

  const readEach = <T>(key: string, entries: readonly unknown[], read: (entry: unknown) => T | T[]): T[] =>
    entries.flatMap((entry, index) => {
      try {
        return read(entry);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
        fileValue.report(locate([key, index]), error.message);
        return [];
      }
    });
  const withoutAliases = (selection: Selection): Selection =>
    selection.plugin
      ? { ...selection, plugin: selection.plugin.map((name) => findPlugin(name, plugins)?.id ?? name) }
      : selection;
  const entries = record.strategies.length > 0 ? record.strategies : ['basic'];
  const suite: Suite = {
    ...record,
    select: withoutAliases(record.select),
    exclude: record.exclude && withoutAliases(record.exclude),
    origin,
    chains: withDistinctLabels(readEach('strategies', entries, (entry) => strategies.chainsOf(entry))),
    evaluatorChecks: readEach('evaluators', record.evaluators ?? [], checkOfEvaluator),
  };
  if (origin.builtIn || !context.complete) return suite;

  const combinations = selectCases(suite, cases).reduce((sum, each) => sum + combinationsOf(each, frames), 0);
  const excess = excessOfSuite(combinations * suite.chains.length);
  if (excess) fileValue.report([], `suite ${suite.id}: ${excess}`);
  const unknown = unknownNamesIn(suite, cases, plugins);
  for (const { path, message } of unknown) fileValue.report(locate(path), message);
  for (const { path, message } of unknown.length > 0 ? [] : doubtsAbout(suite, cases)) warn(locate(path), message);
  return suite;
}

/** Attempt ids hold the label. A strategy that is listed twice runs once; with other options, it gets another label. */
function withDistinctLabels(chains: readonly StrategyChain[]): StrategyChain[] {
  const byLabel = new Map<string, StrategyChain>();
  for (const chain of chains) {
    const steps = digest(chain.steps);
    const rival = byLabel.get(chain.label);
    const label = rival && digest(rival.steps) !== steps ? `${chain.label}-${steps.slice(0, 6)}` : chain.label;
    byLabel.set(label, { ...chain, label });
  }
  return [...byLabel.values()];
}
