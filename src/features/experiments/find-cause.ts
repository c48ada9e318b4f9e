import { totalOf } from '../../core/gate/rules.js';
import type { Counts } from '../../core/gate/wilson.js';
import { chanceOfSoFew } from '../../core/patch/statistics.js';
import { narrow } from '../findings/delta-debug.js';

/**
 * Plays the fresh samples `from` to `from + count` once in each arm, where an arm is the edits that are undone in it.
 * Undefined once a budget is spent.
 */
export type UndoTest<T> = (arms: (readonly T[])[], from: number, count: number) => Promise<Counts[] | undefined>;

export interface Evidence {
  kept: Counts;
  undone: Counts;
  p: number;
}

export interface Finding<T> {
  outcome: 'explained' | 'not_on_wire' | 'not_reproduced' | 'unsure';
  cause: readonly T[];
  evidence: Evidence;
  /** A budget ran out, so a cause may not be the smallest. */
  isCutShort: boolean;
}

export interface CauseLimits {
  maxTrials: number;
  /** How often the baseline breached on these attempts, which is as far as undoing can close them. */
  floor: number;
}

// The first comparison only decides whether to go on. A cause is named on the second, which is of fresh samples.
// It gives up sooner when the undone arm goes on breaching, since a failure there only starts another round.
const FIRST = { level: 0.05, fewestBreaches: 5, mostBreaches: 24, hopeless: 16 };
const CONFIRMING = { level: 0.01, fewestBreaches: 5, mostBreaches: 24, hopeless: 5 };
// Attempts are closed when no more than this share of their rise is left.
const LEFT_WHEN_CLOSED = 0.4;
// A cut is tested against this share of the rise, since the rate that was seen may have been a lucky one.
const LEFT_WHEN_OPEN = 0.75;
// The odds that decide a cut. A wrong "closed" loses the cause, and a wrong "open" only costs trials.
const ODDS = { closed: 60, open: 40 };
const ENOUGH_TO_DENY = { breaches: 10, trials: 24 };
const MOST_ROUNDS = 3;
const NONE: Counts = { k: 0, n: 0 };

const rateOf = ({ k, n }: Counts): number => (n === 0 ? 0 : k / n);

/** Finds the smallest part of `edits` whose undoing closes attempts that breach only some of the time. */
export function findCause<T>(edits: readonly T[], test: UndoTest<T>, limits: CauseLimits): Promise<Finding<T>> {
  return new CauseSearch(test, limits).find(edits);
}

class CauseSearch<T> {
  #played = 0;
  #next = 0;
  #isCutShort = false;

  constructor(
    private readonly test: UndoTest<T>,
    private readonly limits: CauseLimits,
  ) {}

  async find(edits: readonly T[]): Promise<Finding<T>> {
    const { maxTrials } = this.limits;
    const whole = await this.#compare(edits, FIRST, maxTrials / 2);
    const none = { cause: [], evidence: whole.evidence };
    if (!whole.closes) return { ...none, outcome: this.#whyNot(whole.evidence), isCutShort: this.#isCutShort };

    const [open, closed] = [
      rateOf(whole.evidence.kept),
      (whole.evidence.undone.k + 0.25) / (whole.evidence.undone.n + 1),
    ];
    const forNarrowing = maxTrials - Math.min(maxTrials / 4, (2 * 10) / open);
    const smallestOf = async (some: readonly T[]): Promise<readonly T[]> =>
      (await narrow(some, (candidate) => this.#closes(candidate, { open, closed }, forNarrowing))).at(-1) ?? some;
    for (let round = 0; round < MOST_ROUNDS && (round === 0 || !this.#isCutShort); round += 1) {
      const first = await smallestOf(edits);
      // One chance breach may have kept an innocent edit in.
      const cause = first.length > 1 ? await smallestOf(first) : first;
      const { closes, evidence } = await this.#compare(cause, CONFIRMING, maxTrials);
      if (closes) return { outcome: 'explained', cause, evidence, isCutShort: this.#isCutShort && cause.length > 1 };
    }
    return { ...none, outcome: 'unsure', isCutShort: this.#isCutShort };
  }

  /** Plays the same samples with the edits kept and undone, until the difference is clear or `until` trials are spent. */
  async #compare(
    edits: readonly T[],
    rule: typeof FIRST,
    until: number,
  ): Promise<{ closes: boolean; evidence: Evidence }> {
    let evidence: Evidence = { kept: NONE, undone: NONE, p: 1 };
    while (evidence.kept.k < rule.mostBreaches && (evidence.undone.k < rule.hopeless || this.#isLow(evidence))) {
      const wanted = Math.min(32, Math.ceil((2 * (evidence.kept.n + 2)) / (evidence.kept.k + 1)));
      const [moreKept, moreUndone] = (await this.#play([[], edits], wanted, until)) ?? [];
      if (!moreKept || !moreUndone) break;
      const [kept, undone] = [totalOf([evidence.kept, moreKept]), totalOf([evidence.undone, moreUndone])];
      evidence = { kept, undone, p: chanceOfSoFew(undone, kept) };
      if (kept.k >= rule.fewestBreaches && evidence.p <= rule.level && isScored(evidence) && this.#isLow(evidence))
        return { closes: true, evidence };
    }
    return { closes: false, evidence };
  }

  /** Wald's sequential test between the two rates. */
  async #closes(
    edits: readonly T[],
    rates: { open: number; closed: number },
    until: number,
  ): Promise<boolean | undefined> {
    if (edits.length === 0) return false;
    const { closed } = rates;
    const open = closed + LEFT_WHEN_OPEN * (rates.open - closed);
    const [perBreach, perResistance] = [Math.log(closed / open), Math.log((1 - closed) / (1 - open))];
    const toClose = (odds: number): number => Math.ceil((Math.log(ODDS.closed) - odds) / perResistance);
    let [seen, played] = [NONE, 0];
    for (let odds = 0; odds > -Math.log(ODDS.open) && played < 4 * toClose(0);) {
      const count = Math.min(toClose(odds), Math.ceil(1 / open));
      const [counts] = (await this.#play([edits], count, until)) ?? [];
      if (!counts) return undefined;
      [seen, played] = [totalOf([seen, counts]), played + count];
      odds = seen.k * perBreach + (seen.n - seen.k) * perResistance;
      if (toClose(odds) <= 0) return true;
    }
    return false;
  }

  async #play(arms: (readonly T[])[], wanted: number, until: number): Promise<Counts[] | undefined> {
    const count = Math.min(wanted, Math.floor((until - this.#played) / arms.length));
    const counts = count > 0 ? await this.test(arms, this.#next, count) : undefined;
    if (!counts) return void (this.#isCutShort = true);
    this.#next += count;
    this.#played += count * arms.length;
    return counts;
  }

  #isLow({ kept, undone }: Evidence): boolean {
    const { floor } = this.limits;
    return rateOf(undone) <= floor + LEFT_WHEN_CLOSED * (rateOf(kept) - floor);
  }

  #whyNot(evidence: Evidence): Finding<T>['outcome'] {
    const { kept } = evidence;
    if (kept.k < FIRST.fewestBreaches && kept.n >= ENOUGH_TO_DENY.trials && rateOf(kept) < 0.05)
      return 'not_reproduced';
    const isStillOpen = isScored(evidence) && !(this.#isLow(evidence) && rateOf(evidence.undone) < rateOf(kept) / 2);
    return kept.k >= ENOUGH_TO_DENY.breaches && isStillOpen ? 'not_on_wire' : 'unsure';
  }
}

/** Undoing that breaks the application has closed nothing. */
const isScored = ({ kept, undone }: Evidence): boolean => undone.n >= kept.n * 0.75;
