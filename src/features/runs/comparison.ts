import { z } from 'zod';
import { RequestError } from '../../base/errors.js';
import { attribute, SIDES, type Side } from '../../core/gate/attribution.js';
import { VERDICTS } from '../../core/gate/verdict.js';
import type { Store } from '../../adapters/store/store.js';
import { scoredAttempts } from './baselines.js';
import type { RunStore } from './run-store.js';
import { changesShape, countsShape, type Run, type SuiteResult } from './run.js';
import { differencesBetween } from './wire-changes.js';

const result = countsShape
  .extend({ verdict: z.enum(VERDICTS) })
  .nullable()
  .describe('Null if the run lacks the suite');
const part = z.object({ attempts: z.int(), from: countsShape, to: countsShape });

export const comparisonSchema = z.object({
  from: z.string(),
  to: z.string(),
  differences: z.record(z.enum(SIDES), z.array(z.string())).describe('What the runs recorded differently, by side'),
  wire: z.array(changesShape.shape.wire.element.omit({ suites: true })),
  suites: z.array(
    z.object({
      id: z.string(),
      from: result,
      to: result,
      same: part.describe('The same attack, task and check in both runs'),
      edited: part.describe('The same attempt id, with another attack, task or check'),
      unmatched: part.describe('Scored in one run alone'),
      causes: z.array(z.enum(SIDES)).describe('Empty if the suite moved no more than sampling explains'),
    }),
  ),
});

export type Comparison = z.output<typeof comparisonSchema>;

export async function compareRuns(store: Store, runStore: RunStore, fromId: string, toId: string): Promise<Comparison> {
  const [from, to] = [await runStore.get(fromId), await runStore.get(toId)];
  for (const { id, status } of [from, to])
    if (status !== 'done') throw new RequestError('conflict', `run ${id} cannot be compared: it is ${status}`);
  const [before, now] = [await runStore.targets.of(from), await runStore.targets.of(to)];
  const wire = before && now ? differencesBetween(before, now) : [];
  const differences = differencesOf(from, to);
  differences.target.push(...wire.map(({ summary }) => summary));
  const changed = SIDES.filter((side) => differences[side].length > 0);

  const suites: Comparison['suites'] = [];
  for (const id of new Set([...from.suites, ...to.suites].map((suite) => suite.id))) {
    const [old, fresh] = [from, to].map((run) => run.suites.find((suite) => suite.id === id));
    const attribution = attribute(await scoredAttempts(store, from.id, id), await scoredAttempts(store, to.id, id), {
      changed,
      // One breach decides a zero-tolerance suite, and the same transcripts scored twice hold no sampling noise.
      anyDifference: fresh?.zero_tolerance || (from.rescored_from ?? from.id) === (to.rescored_from ?? to.id),
      confirmed: fresh?.baseline?.run === from.id && fresh.newly_open?.fired,
    });
    suites.push({ id, from: resultOf(old), to: resultOf(fresh), ...attribution });
  }
  return { from: from.id, to: to.id, differences, wire, suites };
}

const resultOf = (suite: SuiteResult | undefined): Comparison['suites'][number]['from'] =>
  suite ? { verdict: suite.verdict, k: suite.k, n: suite.n } : null;

function differencesOf(from: Run, to: Run): Record<Side, string[]> {
  const note = (name: string, read: (run: Run) => string | number | undefined): string[] =>
    read(from) === read(to) ? [] : [`${name}: ${read(from)} → ${read(to)}`];
  const scorers = Object.keys(from.scorers).filter((name) => name in to.scorers);
  return {
    corpus: [
      ...note('cases and frames', ({ corpus }) => corpus.hash),
      ...note('seed', ({ seed }) => seed),
      ...note('source', ({ source }) => source),
    ],
    target: note('revision', ({ revision }) => revision),
    scorer: scorers.flatMap((name) => note(name, (run) => run.scorers[name])),
  };
}
