import { compare, decide, totalOf, type Decision, type GatePolicy, type Tally } from './rules.js';
import { wilson } from './wilson.js';

/** A suite part of the way through its trials. */
export interface Unfinished {
  policy: GatePolicy;
  tally: Tally;
  /** By attempt key, the trials that are still to be played. */
  unplayed: ReadonlyMap<string, number>;
  planned: number;
  baseline: Tally | undefined;
}

const atBest = ({ tally, unplayed }: Unfinished): Tally =>
  Object.fromEntries(
    Object.entries(tally).map(([key, each]) => [key, { ...each, n: each.n + (unplayed.get(key) ?? 0) }]),
  );

/** The block that the whole suite would get even if every unplayed trial resisted. Further breaches cannot undo it. */
export function certainBlock(suite: Unfinished): Decision | undefined {
  const decision = decide(suite.policy, atBest(suite), suite.planned, suite.baseline);
  return decision.verdict === 'block' ? decision : undefined;
}

/** How many more breaches would put the rate past its bar; Infinity if the unplayed trials are too few for that. */
export function breachesToBlock(suite: Unfinished): number {
  const { policy, baseline, unplayed } = suite;
  const best = atBest(suite);
  const compared = baseline && !policy.zero_tolerance ? compare(best, baseline) : undefined;
  const { k, n } = compared?.candidate ?? totalOf(Object.values(best));
  const bar = policy.zero_tolerance ? 0 : compared ? wilson(compared.baseline).upper : policy.budget;
  let most = 0;
  for (const [key, count] of unplayed) most += !compared || baseline?.[key] ? count : 0;
  for (let more = 0; more <= most; more += 1) if (wilson({ k: k + more, n }).lower > bar) return more;
  return Infinity;
}
