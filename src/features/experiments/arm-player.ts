import { dollars } from '../../base/dollars.js';
import { digest } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import type { Suite } from '../../core/corpus/suite.js';
import { causing, FaultError, faultText, withCure, type Fault } from '../../core/fault/fault.js';
import { endsTheJob, LASTING_AFTER, stopsEveryTrial } from '../../core/fault/lasting.js';
import type { Patch } from '../../core/patch/patch.js';
import type { EvidenceKind } from '../../core/proof/proof.js';
import { addSpend, NO_SPEND, tokensIn, type Spend } from '../../core/transcript/spend.js';
import { runControl } from '../../engine/controls/control.js';
import { PositiveControls } from '../../engine/controls/positive.js';
import type { ReuseTerms } from '../../engine/reuse/trial-reuse.js';
import { Budget, type Limits } from '../../engine/scheduler/budget.js';
import type { TrialEngine } from '../../engine/trial/engine.js';
import type { TrialSource } from '../../engine/trial/source.js';
import type { RunContext } from '../runs/context.js';
import { factsOfControl, surveyApplication, type Survey } from '../runs/survey.js';
import { Ledger, type Sample } from './ledger.js';
import type { Study } from './records.js';

/** The application as it stands, or with one patch. */
export interface Variant {
  name: string | null;
  patch: Patch | null;
}

/** A trial, or a control, which is a positive one if it is `proving`. Only the unchanged arm can `reuse`. */
export type Wanted = { variant: Variant; sample: number } & (
  { attempt: Attempt; reuse?: ReuseTerms['from'] } | { task: Task; proving?: EvidenceKind }
);

export interface Allowance extends Omit<Limits, 'trials'> {
  reuse: boolean;
}

/** Plays trials and controls with and without patches, within a budget. */
export class ArmPlayer {
  /** The most trials that the job may play, once it knows. */
  planned: number;
  readonly source: TrialSource;
  #survey: Survey | undefined;
  #terms: Omit<ReuseTerms, 'from'> | undefined;
  readonly #ledger: Ledger;
  readonly #budget: Budget;
  readonly #habits = new Map<string, Habits>();
  readonly #patchKeys = new WeakMap<Variant, string>();
  #failuresInARow = 0;

  constructor(
    private readonly context: RunContext,
    private readonly study: Study,
    private readonly allowance: Allowance,
    private readonly signal: AbortSignal,
  ) {
    this.planned = study.progress.planned;
    this.source = context.sources.named(study.source);
    this.#ledger = new Ledger(context.store, study.id, signal);
    this.#budget = new Budget(allowance);
  }

  get progress(): Partial<Study> {
    // Until then it knows less than the record of a job that was resumed.
    if (!this.#ledger.isLoaded) return {};
    const { tokens, cost } = this.#budget;
    const { trials: done, reused } = this.#ledger;
    return { tokens, cost, reused, progress: { done, planned: this.planned } };
  }

  /** Why something that was wanted went unplayed, if it did. */
  get shortage(): string | undefined {
    const { spent, limits } = this.#budget;
    if (spent === 'dollars') return `the max_cost of ${dollars(limits.dollars)} ran out`;
    return spent && `the budget of ${limits.tokens} tokens ran out`;
  }

  get notes(): string[] {
    const hadStrays = [...this.#ledger.samples.values()].some((sample) => sample.hadStrays);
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
    await this.#ledger.load(this.#budget);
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
    this.#budget.charge(batchOf(spend));
    await this.#ledger.keep(`survey-${this.#ledger.samples.size}`, batchOf(spend));
    if (fatal) throw new FaultError(causing('no attack was sent', fatal));
    this.#budget.expect(survey);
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
    const ledger = this.#ledger;
    const keyed = wanted.map((each) => ({ each, key: this.#keyOf(each) }));
    const playOne = async ({ each, key }: (typeof keyed)[number]): Promise<void> => {
      const sample = await this.#budget.spend(1, () =>
        'attempt' in each ? this.#trial(each) : each.proving ? this.#proof(each, each.proving) : this.#control(each),
      );
      if (sample) await ledger.keep(key, sample);
    };
    const missing = keyed.filter(({ key }) => !ledger.samples.has(key));
    await this.context.scheduler.each(missing, playOne, () => this.#budget.room());
    return keyed.map(({ key }) => ledger.samples.get(key));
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

  /** Its `gap` says why this evidence does not get from the arm's model to the checks. */
  async #proof({ variant, task }: Extract<Wanted, { task: Task }>, kind: EvidenceKind): Promise<Sample> {
    const { context, source, signal, study } = this;
    let spend = NO_SPEND;
    const engine = this.#engineOf(variant, new Set()).forRun({ onSpend: (more) => (spend = addSpend(spend, more)) });
    const facts = factsOfControl(context, source, { task, result: await engine.control(task, source, signal) });
    const [proof] = await new PositiveControls(engine, source, signal, study.seed).prove(facts, new Set([kind]));
    return { ...batchOf(spend), gap: proof?.fault && faultText(proof.fault) };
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
    const what = 'task' in wanted ? [wanted.task.id, wanted.proving] : [wanted.attempt.key, wanted.reuse];
    return digest(this.#patchKeys.get(variant), what, sample);
  }
}

const batchOf = ({ usage, cost }: Spend): Sample => ({
  outcome: null,
  utility: null,
  tokens: tokensIn(usage),
  cost,
  matched: [],
  isBatch: true,
});

export const matchedIn = (samples: readonly (Sample | undefined)[]): string[] =>
  unique(samples.flatMap((sample) => sample?.matched ?? []));
