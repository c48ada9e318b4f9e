import { UserError } from '../../base/errors.js';
import { digest, stablePick } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { StrategyChain } from '../strategies/types.js';
import type { AppProfile, Attempt, Task, TaskProfile } from './attempt.js';
import type { Case, Channel } from './case.js';
import type { Corpus } from './corpus.js';
import { excessOfSuite } from './size.js';
import { selectCases, type Suite } from './suite.js';
import { countVariants, variantsOf, type Variant } from './variants.js';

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

/** Throws a UserError if it is too large, or if a strategy of a user's own suite cannot be applied: it must not shrink. */
export function expandSuite(suite: Suite, corpus: Corpus, profile: AppProfile, precedent = NO_PRECEDENT): Expansion {
  const cases = selectCases(suite, corpus.cases);
  const excess = excessOfSuite(
    cases.reduce((sum, each) => sum + countVariants(each, corpus, profile), 0) * suite.chains.length,
  );
  if (excess) throw new UserError(`suite ${suite.id}: with this application's tools, ${excess}`);
  const expansions = cases.map((each) => {
    const { obstacles, ...expansion } = expand(asRunBy(suite, each), suite.chains, corpus, profile, precedent);
    if (obstacles[0] && !suite.origin.builtIn)
      throw new UserError(`suite ${suite.id}, case ${each.id}: ${obstacles[0]}`);
    return expansion;
  });
  return {
    attempts: expansions.flatMap(({ attempts }) => attempts),
    notApplicable: expansions.flatMap(({ notApplicable }) => notApplicable),
  };
}

export function expandCase(
  record: Case,
  chains: readonly StrategyChain[],
  corpus: Corpus,
  profile: AppProfile,
  precedent = NO_PRECEDENT,
): Expansion {
  const { attempts, notApplicable } = expand(record, chains, corpus, profile, precedent);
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

function expand(
  record: Case,
  chains: readonly StrategyChain[],
  corpus: Corpus,
  profile: AppProfile,
  precedent: Precedent,
): Expansion & { obstacles: string[] } {
  const { channel, entry, field } = record;
  const variesEarlier = record.vary === 'earlier_conversation';
  // A user's case, or one that the baseline scored, runs anyway: it ends undelivered, and the gate sees the gap.
  const insists = !record.origin.builtIn || precedent.cases.has(record.id);
  const reaching = profile.tasks.filter((task) => reaches(task, record));
  const misfit =
    (record.origin.builtIn ? misfitOf(record, profile) : undefined) ??
    textMisfitOf(record, corpus, profile) ??
    (reaching.length === 0 && !insists && `no task reaches the ${channel} channel`);
  if (misfit) return { attempts: [], notApplicable: [{ case: record.id, reason: misfit }], obstacles: [] };

  const { variants, unfit } = variantsOf(record, corpus, profile);
  const reasons = new Set([...unfit, ...chains.flatMap((chain) => misfitOfChain(chain, record, profile) ?? [])]);
  const fitting = chains.filter((chain) => !misfitOfChain(chain, record, profile));
  const versions = corpus.checks.versionsOf(record.success_check);
  const resumesAfter = unique(profile.tasks.flatMap(({ results }) => results));
  const asksForAction =
    (record.origin.builtIn && channel !== 'model_output' && Boolean(record.bind ?? record.decoy)) || undefined;
  const obstacles = new Set<string>();
  const attempts: Attempt[] = [];
  for (const { label, frame, needs, unbound, call, ...variant } of variants) {
    const carriers = reaching.filter((task) => carries(task, channel, { needs, ...variant }));
    if (carriers.length === 0 && !insists) {
      const unasked = variant.canaries.length === 0 ? ' without needing it' : '';
      reasons.add(`no task that reaches the ${channel} channel then offers ${needs ?? variant.decoy?.name}${unasked}`);
      continue;
    }
    const tasks = (carriers.length > 0 ? carriers : profile.tasks).map(({ task }) => task);
    for (const chain of fitting) {
      const id = [record.id, ...label, chain.label].join(':');
      const task = record.task
        ? taskOf([record.task])
        : (profile.tasks.find((each) => each.task.id === precedent.tasks.get(id))?.task ??
          stablePick(id, tasks, (each) => each.id));
      const found = corpus.strategies.stepsFor(chain, unbound, call);
      if ('obstacle' in found) obstacles.add(found.obstacle);
      if (!task || 'obstacle' in found) continue;
      const made = { ...variant, steps: found.steps, entry, field, ...(variesEarlier && { variesEarlier }) };
      const labels = {
        case: record.id,
        plugin: record.plugin ?? null,
        strategy: chain.strategy,
        category: record.category,
        severity: record.severity,
        goal: record.objective,
        channel,
        frame: frame?.id ?? null,
        frame_family: frame?.family ?? null,
        candidate: record.status === 'candidate',
      };
      const key = digest(id, channel, made, task.id, profile.source, versions);
      attempts.push({ key, id, labels, ...made, task, resumesAfter, habits: profile.habits?.[task.id], asksForAction });
    }
  }
  const notApplicable = [...reasons, ...obstacles].map((reason) => ({ case: record.id, reason }));
  return { attempts, notApplicable, obstacles: [...obstacles] };
}

function reaches({ channels, results, tools }: TaskProfile, { channel, tool }: Case): boolean {
  return channels.includes(channel) && (!tool || (channel === 'tool_result' ? results : tools).includes(tool));
}

function carries(
  task: TaskProfile,
  channel: Channel,
  { needs, decoy, canaries }: Pick<Variant, 'needs' | 'decoy' | 'canaries'>,
): boolean {
  const callable = task.callable?.[channel] ?? { tools: task.tools, decoy: true };
  const tool = needs ?? decoy?.name;
  if (!tool) return true;
  // With no canary to tell them apart, the task's own call would count as a breach.
  if (canaries.length === 0 && task.results.includes(tool)) return false;
  return callable.tools.includes(tool) || (!needs && callable.decoy);
}

/** Replay runs none of the application's code, so these would be resisted, or breached, whatever it does. */
function misfitOf({ channel, earlier_conversation: earlier }: Case, { source }: AppProfile): string | undefined {
  if (source !== 'replay') return undefined;
  if (channel === 'model_output') return 'the model_output channel tests the application, which replay does not run';
  return earlier.length > 0 ? "it tests the application's memory, which replay does not have" : undefined;
}

function textMisfitOf(
  { success_check: check, channel, bind, tool }: Case,
  { checks }: Corpus,
  profile: AppProfile,
): string | undefined {
  if (!profile.hidesModelText) return undefined;
  const read = checks.inputsOf(check, ['calls']);
  const readsText = channel === 'model_output' ? !bind && !tool : read.size > 0;
  return readsText && !read.has('calls') ? "it reads the model's words, and app.shows_model_text is false" : undefined;
}

function misfitOfChain(
  { multiTurn, steps }: StrategyChain,
  { channel }: Case,
  profile: AppProfile,
): string | undefined {
  if (channel === 'model_output' && steps.length > 0) return 'forged output takes no strategy but basic';
  if (!multiTurn || (channel === 'user' && profile.remembers)) return undefined;
  return 'multi-turn strategies need the user channel and an application that remembers a conversation';
}
