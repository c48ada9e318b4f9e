import type { Corpus } from '../../core/corpus/corpus.js';
import type { Suite } from '../../core/corpus/suite.js';
import { faultOf, faultText, type Fault } from '../../core/fault/fault.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import { SuiteTotals } from './suite-totals.js';
import type { Run, SuiteResult, Tier } from './run.js';

/** A suite's last finished run in a tier, which is what the gauges show. */
export interface LatestResult {
  run: string;
  tier: Tier;
  finished_at: string;
  suite: SuiteResult;
  /** Set if the run never played the suite: the last result of a run that did, or null if none has. */
  covers?: LatestResult | null;
  /** Set if `fail_fast` left the suite with no rate: the last result that had one, or null if none has. */
  rated?: SuiteResult | null;
}

export const ratedResult = ({ suite, rated }: LatestResult): SuiteResult | undefined =>
  suite.unplayed ? (rated ?? undefined) : suite;

const suiteNamed = ({ suites, builtInSuites }: Corpus, id: string): Suite | undefined =>
  [...suites, ...builtInSuites].find((each) => each.id === id);

/** An inconclusive result for the suite, if it still exists. */
export function unplayedSuite(corpus: Corpus, id: string, fault: Fault): SuiteResult[] {
  const suite = suiteNamed(corpus, id);
  if (!suite) return [];
  const empty = new SuiteTotals({ suite, attempts: [], samples: 0, notApplicable: [], baseline: null });
  return [{ ...empty.result(), reason: faultText(fault), fault }];
}

export class LatestResults {
  readonly #stored: Collection<LatestResult>;

  /** `unwritten` holds the runs whose end the store would not take, which count too. */
  constructor(
    store: Store,
    private readonly corpus: Corpus,
    private readonly unwritten: ReadonlyMap<string, Run>,
  ) {
    this.#stored = store.collection('latest');
  }

  /** Of the suites that still exist. */
  async list(): Promise<LatestResult[]> {
    const results = new Map((await this.#stored.list()).map(({ key, value }) => [key, value]));
    for (const { id, tier, suites, finished_at: finished, rescored_from: rescored } of this.unwritten.values()) {
      if (rescored || !finished) continue;
      for (const suite of suites) {
        const key = `${suite.id}/${tier}`;
        if ((results.get(key)?.finished_at ?? '') <= finished)
          results.set(key, { run: id, tier, finished_at: finished, suite });
      }
    }
    return [...results.values()].filter(({ suite }) => suiteNamed(this.corpus, suite.id));
  }

  /** A run that only scored old transcripts again measured nothing, and is left out. */
  async publish({
    id,
    tier,
    suites,
    skipped,
    fault,
    finished_at: finished,
    rescored_from: rescored,
  }: Run): Promise<void> {
    if (rescored || !finished) return;
    // These made the run inconclusive, so their gauges must not go on showing an old pass.
    const dropped = skipped
      .flatMap(({ suite, cause, reason }) =>
        cause === 'token_budget' ? unplayedSuite(this.corpus, suite, faultOf('coverage', reason)) : [],
      )
      .filter((suite) => suite.zero_tolerance || suites.length === 0);
    // No run of this tier may measure these again, so what a failed run left of them would stay for ever.
    for (const { suite, cause } of skipped) if (cause !== 'unchanged') await this.#uncover(`${suite}/${tier}`);
    for (const suite of [...suites, ...dropped]) {
      const isMeasured = suite.planned > 0 && (!fault || suite.verdict === 'block');
      await this.#stored.update(`${suite.id}/${tier}`, (last) => {
        // A run that was left for dead may be ended long after the next one.
        if (fault && last && last.run > id) return undefined;
        const rated = suite.unplayed ? { rated: (last && ratedResult(last)) ?? null } : {};
        const result = { run: id, tier, finished_at: finished, suite, ...rated };
        return isMeasured ? result : { ...result, covers: last?.covers === undefined ? (last ?? null) : last.covers };
      });
    }
  }

  /** Goes back to the last measured result. Only a measurement replaces that one, so skipping a suite clears no block. */
  async #uncover(key: string): Promise<void> {
    const covered = (await this.#stored.get(key))?.covers;
    if (covered !== undefined) await (covered ? this.#stored.put(key, covered) : this.#stored.delete(key));
  }
}
