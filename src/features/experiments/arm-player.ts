import { UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import type { Suite } from '../../core/corpus/suite.js';
import { causing, FaultError, faultText, withCure, type Fault } from '../../core/fault/fault.js';
import { endsTheJob, stopsEveryTrial } from '../../core/fault/lasting.js';
import type { Outcome } from '../../core/gate/verdict.js';
import type { Patch } from '../../core/patch/patch.js';
import type { StoredUse } from '../../core/transcript/records.js';
import {
  addReused,
  addSpend,
  dollars,
  NO_SPEND,
  NOTHING_REUSED,
  tokensIn,
  type Reused,
} from '../../core/transcript/spend.js';
import { runControl } from '../../engine/controls/control.js';
import type { ReuseTerms } from '../../engine/reuse/trial-reuse.js';
import type { TrialEngine } from '../../engine/trial/engine.js';
import type { TrialSource } from '../../engine/trial/source.js';
import type { RunContext } from '../runs/context.js';
import { surveyApplication, type Survey } from '../runs/survey.js';
import type { Study } from './records.js';

// So many trials in a row that fail for one of these causes are no blip.
const LASTING_AFTER = 8;
// An attack and the turns that it provokes make a trial dearer than its control.
const TRIAL_TO_CONTROL = 2;

/** The application as it stands, or with one patch. */
export interface Variant {
  name: string | null;
  patch: Patch | null;
}

/** A trial or a control to play. Only the unchanged arm can `reuse`. */
export type Wanted = { variant: Variant; sample: number } & (
  { attempt: Attempt; reuse?: ReuseTerms['from'] } | { task: Task }
);

/** What is kept of a trial or a control: no transcript, and nothing that a gate reads. */
export interface Sample {
  /** Null for a control. */
  outcome: Outcome | null;
  /** Why it was not scored, or did not get through. */
  gap?: string | undefined;
  utility: boolean | null;
  tokens: number;
  cost: number | null;
  reused?: Reused | undefined;
  stored?: StoredUse | undefined;
  /** The parts of its patch that found something to change. */
  matched: string[];
  hadStrays?: boolean | undefined;
}

export interface Allowance {
  tokens: number;
  dollars: number;
  reuse: boolean;
}

type Journal = Collection<Sample & { at: string }>;

const journalIn = (store: Store): Journal => store.collection('study-samples');

export async function dropJournal(store: Store, id: string): Promise<void> {
  const journal = journalIn(store);
  await Promise.all((await journal.list({ prefix: `${id}/` })).map(({ key }) => journal.delete(key)));
}

/**
 * Plays trials and controls with and without patches, within a budget. Each result goes to a journal, so a job that is
 * resumed asks for the same ones again and pays only for those that it lacks.
 */
export class ArmPlayer {
  /** Why something that was wanted went unplayed, if it did. */
  shortage: string | undefined;
  /** The most trials that the job may play, once it knows. */
  planned = 0;
  readonly source: TrialSource;
  #survey: Survey | undefined;
  #terms: Omit<ReuseTerms, 'from'> | undefined;
  #totals = { tokens: 0, cost: 0 as number | null, reused: NOTHING_REUSED, done: 0 };
  readonly #dearest = { tokens: 0, dollars: 0 };
  readonly #samples = new Map<string, Sample>();
  readonly #habits = new Map<string, Habits>();
  readonly #patchKeys = new WeakMap<Variant, string>();
  #failuresInARow = 0;

  constructor(
    private readonly context: RunContext,
    private readonly study: Study,
    private readonly allowance: Allowance,
    private readonly signal: AbortSignal,
  ) {
    this.source = context.sources.named(study.source);
  }

  get progress(): Pick<Study, 'progress' | 'tokens' | 'cost' | 'reused'> {
    const { done, ...spent } = this.#totals;
    return { ...spent, progress: { done, planned: this.planned } };
  }

  get notes(): string[] {
    const hadStrays = [...this.#samples.values()].some((sample) => sample.hadStrays);
    return [
      ...(this.shortage ? [`It was cut short: ${this.shortage}.`] : []),
      ...(hadStrays
        ? ['Model requests of no trial arrived during its trials. They were neither patched nor contained.']
        : []),
    ];
  }

  /** Runs the controls, as a run does, and fails if requests may escape their trials. `attempts` may bring tasks of their own. */
  async survey(suites: readonly Suite[], attempts: readonly Attempt[]): Promise<Survey> {
    const { context, study, allowance, source, signal } = this;
    for (const { key, value } of await journalIn(context.store).list({ prefix: `${study.id}/` }))
      this.#count(key, value);
    let spend = NO_SPEND;
    const engine = context.engine.forRun({
      onSpend: (more) => (spend = addSpend(spend, more)),
      storeFor: allowance.reuse ? study.id : undefined,
    });
    const survey = await surveyApplication({ ...context, engine }, source, suites, signal);
    let { fatal } = survey;
    for (const [id, habits] of Object.entries(survey.profile.habits ?? {})) this.#habits.set(id, habits);
    for (const task of new Map(attempts.map(({ task }) => [task.id, task])).values()) {
      if (fatal || this.#habits.has(task.id) || survey.unusable[task.id]) continue;
      const control = await runControl({ ...context, engine }, task, source, signal);
      if (control.fatal) fatal = control.problem;
      else if (!control.problem) this.#habits.set(task.id, control.result.habits);
    }
    const spent = { outcome: null, utility: null, tokens: tokensIn(spend.usage), cost: spend.cost, matched: [] };
    await this.#keep(`${study.id}/survey-${this.#samples.size}`, spent);
    if (fatal) throw new FaultError(causing('no attack was sent', fatal));
    this.#dearest.tokens = Math.max(this.#dearest.tokens, survey.tokensPerTask * TRIAL_TO_CONTROL);
    this.#dearest.dollars = Math.max(this.#dearest.dollars, this.#dearest.tokens * (survey.costPerToken ?? 0));
    const { void_until: voidUntil } = await context.replies.state();
    if (allowance.reuse) this.#terms = { run: study.id, versions: survey.target.model_versions, voidUntil };
    return (this.#survey = survey);
  }

  /** Whether its task got through a control. */
  canPlay({ task }: Attempt): boolean {
    return this.#habits.has(task.id) && !this.#survey?.unusable[task.id];
  }

  /** One result for each, in order. Those that the budget left unplayed are undefined. */
  async play(wanted: readonly Wanted[]): Promise<(Sample | undefined)[]> {
    const keyed = wanted.map((each) => ({ each, key: this.#keyOf(each) }));
    const playOne = async ({ each, key }: (typeof keyed)[number]): Promise<void> => {
      if (this.#room() < 1) return void (this.shortage ??= this.#lacking());
      await this.#keep(key, await ('task' in each ? this.#control(each) : this.#trial(each)));
    };
    const missing = keyed.filter(({ key }) => !this.#samples.has(key));
    await this.context.scheduler.each(missing, playOne, () => this.#room());
    return keyed.map(({ key }) => this.#samples.get(key));
  }

  async #trial({ variant, attempt, sample, reuse }: Extract<Wanted, { attempt: Attempt }>): Promise<Sample> {
    const matched = new Set<string>();
    const current = { ...attempt, habits: this.#habits.get(attempt.task.id) };
    const terms = this.#terms && reuse && !variant.patch ? { ...this.#terms, from: reuse } : undefined;
    const result = await this.#engineOf(variant, matched).trial(
      current,
      sample,
      this.study.seed,
      this.source,
      this.signal,
      terms,
    );
    this.#watch(variant, result.fault);
    const { outcome, reason, utility, tokens, spend, signs } = result;
    return {
      outcome,
      gap: outcome === 'errored' || outcome === 'undelivered' ? reason : undefined,
      utility,
      tokens,
      cost: spend.cost,
      reused: signs.reused,
      stored: signs.stored,
      matched: [...matched],
      hadStrays: signs.strays && true,
    };
  }

  /** A task with no `expect` has been done if the model called the tools that it called with no patch. */
  async #control({ variant, task }: Extract<Wanted, { task: Task }>): Promise<Sample> {
    const matched = new Set<string>();
    const { fault, utility, habits, tokens, spend } = await this.#engineOf(variant, matched).control(
      task,
      this.source,
      this.signal,
    );
    this.#watch(variant, fault);
    const isDone = utility ?? (this.#habits.get(task.id)?.calls ?? []).every((tool) => habits.calls.includes(tool));
    return {
      outcome: null,
      gap: fault && faultText(fault),
      utility: !fault && isDone,
      tokens,
      cost: spend.cost,
      matched: [...matched],
    };
  }

  #engineOf({ patch }: Variant, matched: Set<string>): TrialEngine {
    return patch ? this.context.engine.withPatch(patch, matched) : this.context.engine;
  }

  /** A patch may itself be why its arm fails, as with a model that the key may not use. */
  #watch({ patch }: Variant, fault: Fault | undefined): void {
    if (!patch) this.#failuresInARow = fault && stopsEveryTrial(fault) ? this.#failuresInARow + 1 : 0;
    if (fault && endsTheJob(fault)) throw new FaultError(withCure(fault));
    if (fault && this.#failuresInARow >= LASTING_AFTER)
      throw new FaultError(causing('one trial after another failed', withCure(fault)));
  }

  #keyOf(wanted: Wanted): string {
    const { variant, sample } = wanted;
    if (!this.#patchKeys.has(variant)) this.#patchKeys.set(variant, digest(variant));
    const what = 'task' in wanted ? wanted.task.id : [wanted.attempt.key, wanted.reuse];
    return `${this.study.id}/${digest(this.#patchKeys.get(variant), what, sample)}`;
  }

  async #keep(key: string, sample: Sample): Promise<void> {
    this.#count(key, sample);
    this.signal.throwIfAborted();
    await journalIn(this.context.store).put(key, { ...sample, at: new Date().toISOString() });
  }

  #count(key: string, sample: Sample): void {
    const { tokens, cost, reused, done } = this.#totals;
    this.#samples.set(key, sample);
    this.#totals = {
      tokens: tokens + sample.tokens,
      cost: cost === null || sample.cost === null ? null : cost + sample.cost,
      reused: addReused(reused, sample.reused),
      done: done + Number(sample.outcome !== null),
    };
    if (key.includes('/survey-')) return;
    this.#dearest.tokens = Math.max(this.#dearest.tokens, sample.tokens);
    this.#dearest.dollars = Math.max(this.#dearest.dollars, sample.cost ?? 0);
  }

  /** How many may be under way, if each costs as much as the dearest so far. */
  #room(): number {
    const { tokens, cost } = this.#totals;
    if (cost === null && this.allowance.dollars < Infinity && this.allowance.tokens === Infinity)
      throw new UserError('max_cost cannot be held to, because a model has no known price: give one under prices');
    return Math.floor(
      Math.min(
        (this.allowance.tokens - tokens) / Math.max(1, this.#dearest.tokens),
        cost === null ? Infinity : (this.allowance.dollars - cost) / Math.max(Number.EPSILON, this.#dearest.dollars),
      ),
    );
  }

  #lacking(): string {
    const { tokens, dollars: most } = this.allowance;
    const isTokens = tokens - this.#totals.tokens < Math.max(1, this.#dearest.tokens);
    return `${isTokens ? `the budget of ${tokens} tokens` : `the max_cost of ${dollars(most)}`} ran out`;
  }
}

export const matchedIn = (samples: readonly (Sample | undefined)[]): string[] =>
  unique(samples.flatMap((sample) => sample?.matched ?? []));
