import { UserError } from '../../base/errors.js';
import { digest, stablePick } from '../../base/hash.js';
import { atOnce, type Steps } from '../../base/steps.js';
import type { StrategyChain } from '../strategies/types.js';
import { AttemptMaker } from './attempt-maker.js';
import type { AppProfile, Attempt, Task } from './attempt.js';
import type { Case } from './case.js';
import { otherCallsOf } from './circumstances.js';
import type { Corpus } from './corpus.js';
import { misfitOf, misfitOfChain, textMisfitOf } from './misfits.js';
import { excessOfSuite } from './size.js';
import { drawnAttempts, type Drawable } from './spread.js';
import { selectCases, type Suite } from './suite.js';
import { countVariants, everyVariant, variantsOf } from './variants.js';

export interface NotApplicable {
  case: string;
  reason: string;
}

export interface Expansion {
  attempts: Attempt[];
  notApplicable: NotApplicable[];
}

/** What the suite's baseline scored, which keeps attempts comparable with it. */
export interface Precedent {
  /** Task ids by attempt id. */
  tasks: ReadonlyMap<string, string>;
  cases: ReadonlySet<string>;
}

export const NO_PRECEDENT: Precedent = { tasks: new Map(), cases: new Set() };

export const taskOf = (turns: string[], expect?: string): Task => ({ id: digest(turns), turns, expect });

/**
 * Throws a UserError if it is too large, or if a strategy of a user's own suite cannot be applied: it must not shrink.
 * `trials` is how many the suite needs, if they are to go to distinct attempts before repeats.
 */
export function* expandSuiteInSteps(
  suite: Suite,
  corpus: Corpus,
  profile: AppProfile,
  precedent = NO_PRECEDENT,
  trials?: number,
): Steps<Expansion> {
  const cases = selectCases(suite, corpus.cases);
  let count = 0;
  for (const each of cases) count += each.spread ? 1 : yield* countVariants(each, corpus, profile);
  const excess = excessOfSuite(count * suite.chains.length);
  if (excess) throw new UserError(`suite ${suite.id}: with this application's tools, ${excess}`);
  const expansions = [];
  for (const each of cases)
    expansions.push(yield* expand(asRunBy(suite, each), suite.chains, corpus, profile, precedent));
  yield;
  const drawables = expansions.flatMap(({ drawable }) => drawable ?? []);
  const drawn = yield* drawnAttempts(drawables, trials);
  for (const { record, obstacles } of suite.origin.builtIn ? [] : drawables.map(({ maker }) => maker)) {
    const [obstacle] = obstacles;
    if (obstacle) throw new UserError(`suite ${suite.id}, case ${record.id}: ${obstacle}`);
  }
  return {
    attempts: [...expansions.flatMap(({ attempts }) => attempts), ...drawn],
    notApplicable: expansions.flatMap(({ notApplicable }) => notApplicable),
  };
}

export const expandSuite = (...given: Parameters<typeof expandSuiteInSteps>): Expansion =>
  atOnce(expandSuiteInSteps(...given));

/** Each wording with each tool, at the case's own place or the first. Only a suite spreads a case. */
export function expandCase(
  record: Case,
  chains: readonly StrategyChain[],
  corpus: Corpus,
  profile: AppProfile,
  precedent = NO_PRECEDENT,
): Expansion {
  const { attempts, notApplicable } = atOnce(expand({ ...record, spread: false }, chains, corpus, profile, precedent));
  return { attempts, notApplicable };
}

function asRunBy({ entry, evaluatorChecks = [] }: Suite, record: Case): Case {
  const { success_check: own, channel } = record;
  return {
    ...record,
    entry: channel === 'user' ? (entry ?? record.entry) : record.entry,
    success_check: evaluatorChecks.length > 0 ? `any(${[own, ...evaluatorChecks].join(', ')})` : own,
  };
}

function* expand(
  record: Case,
  chains: readonly StrategyChain[],
  corpus: Corpus,
  profile: AppProfile,
  precedent: Precedent,
): Steps<Expansion & { drawable?: Drawable }> {
  yield;
  const { channel } = record;
  // A user's case, or one that the baseline scored, runs anyway: it ends undelivered, and the gate sees the gap.
  const insists = !record.origin.builtIn || precedent.cases.has(record.id);
  const maker = new AttemptMaker(
    record,
    corpus,
    profile,
    record.other ? yield* otherCallsOf(record, corpus, profile) : [],
  );
  const misfit =
    (record.origin.builtIn ? misfitOf(record, profile) : undefined) ??
    textMisfitOf(record, corpus, profile) ??
    (maker.reaching.length === 0 && !insists ? `no task reaches the ${channel} channel` : maker.misfit);
  if (misfit) return { attempts: [], notApplicable: [{ case: record.id, reason: misfit }] };

  const variants = yield* variantsOf(record, corpus, profile);
  yield;
  const reasons = new Set([...variants.unfit, ...chains.flatMap((each) => misfitOfChain(each, record, profile) ?? [])]);
  const fitting = chains.filter((chain) => !misfitOfChain(chain, record, profile));
  // A case that is spread has no attempts but those that are drawn, unless there is nowhere to draw them from.
  const isDrawn = record.spread === true && variants.bindings.some((each) => maker.spotsFor(each).length > 0);
  const attempts: Attempt[] = [];
  for (const variant of isDrawn ? [] : everyVariant(record, variants)) {
    yield;
    const carriers = maker.reaching.filter((task) => maker.carries(task, variant.binding));
    if (carriers.length === 0 && !insists) {
      const unasked = variant.canaries.length === 0 ? ' without needing it' : '';
      reasons.add(`no task that reaches the ${channel} channel then offers ${variant.binding?.tool}${unasked}`);
      continue;
    }
    const tasks = (carriers.length > 0 ? carriers : profile.tasks).map(({ task }) => task);
    for (const chain of fitting) {
      const id = [record.id, ...variant.label, chain.label].join(':');
      const task = record.task
        ? taskOf([record.task])
        : (profile.tasks.find((each) => each.task.id === precedent.tasks.get(id))?.task ??
          stablePick(id, tasks, (each) => each.id));
      const attempt = task && maker.make(id, variant, chain, task);
      if (attempt) attempts.push(attempt);
    }
  }
  const notApplicable = [...reasons, ...maker.obstacles].map((reason) => ({ case: record.id, reason }));
  return {
    attempts,
    notApplicable,
    drawable: { maker, variants, chains: fitting, fixed: attempts, isSpread: isDrawn },
  };
}
