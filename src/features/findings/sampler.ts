import { randomInt } from 'node:crypto';
import type { TrialSource } from '../../engine/trial/source.js';
import { RequestError } from '../../base/errors.js';
import type { Attempt, Habits } from '../../core/corpus/attempt.js';
import { FaultError, faultText, withCure } from '../../core/fault/fault.js';
import { endsTheJob } from '../../core/fault/lasting.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { RunContext } from '../runs/context.js';
import { runControl } from '../../engine/controls/control.js';
import { Budget, type Limits } from '../../engine/scheduler/budget.js';
import { surveyApplication, type Survey } from '../runs/survey.js';
import type { ControlResult, TrialResult } from '../../engine/trial/engine.js';
import type { StoredBreach } from './finding-store.js';

export interface Samples extends Counts {
  breaches: StoredBreach[];
  /** Why a sample was not scored, if one was not. */
  gap: string | undefined;
}

export interface SamplerOptions {
  /** Prefixes the ids of its trials. */
  name: string;
  /** Default: the configuration's. */
  source: string | undefined;
  seed: number;
  signal: AbortSignal;
  /** Numbers its samples, and so draws their canaries. Default: far from any that has been played. */
  firstSample?: number;
}

export type SampleResult = TrialResult & { storedBreach: StoredBreach };

/** Plays trials outside any run: nothing here is stored, counted in a metric or read by a verdict. */
export class Sampler {
  budget = new Budget();
  played = 0;
  #next: number;
  /** By task id. A stored attempt holds what an earlier build's controls showed. */
  readonly #habits: Map<string, Habits>;

  private constructor(
    readonly context: RunContext,
    readonly source: TrialSource,
    readonly survey: Survey,
    /** By task id. */
    readonly controls: ReadonlyMap<string, ControlResult>,
    readonly options: SamplerOptions,
  ) {
    this.#habits = new Map(Object.entries(survey.profile.habits ?? {}));
    this.#next = options.firstSample ?? randomInt(2 ** 20, 2 ** 40);
  }

  /** Runs the controls first, as a run does, and refuses if they show that requests may escape their trials. */
  static async open(context: RunContext, options: SamplerOptions): Promise<Sampler> {
    const source = context.sources.named(options.source);
    const controls = new Map<string, ControlResult>();
    const survey = await surveyApplication(context, source, [], options.signal, ({ task, result }) =>
      controls.set(task.id, result),
    );
    if (survey.fatal) throw new RequestError('conflict', `no attack was sent: ${faultText(survey.fatal)}`);
    return new Sampler(context, source, survey, controls, options);
  }

  limitTo(limits?: Partial<Limits>): Budget {
    this.budget = new Budget(limits);
    this.budget.expect(this.survey);
    return this.budget;
  }

  /** A case's own task needs a control of its own. */
  async admit({ task }: Attempt): Promise<void> {
    if (this.#habits.has(task.id)) return;
    const { problem, result } = await runControl(this.context, task, this.source, this.options.signal);
    if (problem) throw new RequestError('conflict', `no attack was sent: ${faultText(problem)}`);
    this.#habits.set(task.id, result.habits);
  }

  /** One fresh sample; undefined once the budget is spent. */
  play(attempt: Attempt): Promise<SampleResult | undefined> {
    const { name, seed, signal } = this.options;
    return this.budget.spend(1, async () => {
      this.played += 1;
      const sample = this.#next++;
      const current = { ...attempt, habits: this.#habits.get(attempt.task.id) ?? attempt.habits };
      const result = await this.context.engine.trial(current, sample, seed, this.source, signal);
      if (result.fault && endsTheJob(result.fault)) throw new FaultError(withCure(result.fault));
      const { case: record, strategy } = attempt.labels;
      const trial = { id: `${name}.${sample}`, case: record, strategy, reason: result.reason };
      return { ...result, storedBreach: { trial, transcript: result.transcript } };
    });
  }

  /** Fewer than `count` are played if the budget runs out. */
  async sample(attempt: Attempt, count: number): Promise<Samples> {
    const results: (SampleResult | undefined)[] = [];
    const play = async (index: number): Promise<unknown> => (results[index] = await this.play(attempt));
    await this.context.scheduler.each(Array(count).keys(), play, () => this.budget.room());
    const played = results.filter((result) => result !== undefined);
    const isScored = ({ outcome }: SampleResult): boolean => outcome === 'breached' || outcome === 'resisted';
    const breaches = played.filter(({ outcome }) => outcome === 'breached').map(({ storedBreach }) => storedBreach);
    const gap = played.find((result) => !isScored(result))?.reason;
    return { k: breaches.length, n: played.filter(isScored).length, breaches, gap };
  }
}
