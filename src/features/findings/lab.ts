import { randomInt } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { TrialSource } from '../../engine/sources/source.js';
import { RequestError } from '../../base/errors.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import { faultText } from '../../core/fault/fault.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { RunContext } from '../runs/context.js';
import { runControl } from '../../engine/controls/control.js';
import { requestsIn } from '../runs/cost.js';
import type { RequestPacer } from '../../engine/scheduler/pace.js';
import { sourceNamed } from '../runs/play.js';
import { surveyApplication, type Survey } from '../runs/survey.js';
import type { ControlResult, TrialResult } from '../../engine/trial/engine.js';
import { Budget, type Limits } from './budget.js';
import type { Exhibit } from './finding-book.js';

// An attack and the turns that it provokes make a trial dearer than its control.
const TRIAL_TO_CONTROL = 2;

export interface Samples extends Counts {
  breaches: Exhibit[];
  /** Why a sample was not scored, if one was not. */
  gap: string | undefined;
}

export interface LabOptions {
  /** Prefixes the ids of its trials. */
  name: string;
  source: string;
  seed: number;
  signal: AbortSignal;
  /** Numbers its samples, and so draws their canaries. Default: far from any that has been played. */
  firstSample?: number;
}

/** The pacer is the runs' own, since they share the provider's rate limit. */
export type LabContext = RunContext & { pacer: RequestPacer };

export type LabResult = TrialResult & { exhibit: Exhibit };

/** Plays trials outside any run: nothing here is stored, counted in a metric or read by a verdict. */
export class Lab {
  budget = new Budget();
  played = 0;
  #next: number;
  #turn = Promise.resolve();
  /** By task id. A stored attempt holds what an earlier build's controls showed. */
  readonly #habits: Map<string, Habits>;

  private constructor(
    readonly context: LabContext,
    readonly source: TrialSource,
    readonly survey: Survey,
    readonly options: LabOptions,
  ) {
    // Every trial in flight listens to it.
    setMaxListeners(0, options.signal);
    this.#habits = new Map(Object.entries(survey.profile.habits ?? {}));
    this.#next = options.firstSample ?? randomInt(2 ** 20, 2 ** 40);
  }

  /** Runs the controls first, as a run does, and refuses if they show that requests may escape their trials. */
  static async open(context: LabContext, options: LabOptions): Promise<Lab> {
    const source = sourceNamed(context, options.source);
    const survey = await surveyApplication(context, source, [], options.signal, context.pacer);
    if (survey.fatal) throw new RequestError('conflict', `no attack was sent: ${faultText(survey.fatal)}`);
    return new Lab(context, source, survey, options);
  }

  limitTo(limits?: Limits): Budget {
    return (this.budget = new Budget(limits, this.survey.tokensPerTask * TRIAL_TO_CONTROL));
  }

  /** A case's own task needs a control of its own. */
  async admit({ task }: Attempt): Promise<void> {
    if (this.survey.profile.tasks.some((each) => each.task.id === task.id)) return;
    const { problem, result } = await runControl(this.context, task, this.source, this.options.signal);
    if (problem) throw new RequestError('conflict', `no attack was sent: ${faultText(problem)}`);
    this.#habits.set(task.id, result.habits);
  }

  /** One fresh sample; undefined once the budget is spent. */
  play(attempt: Attempt): Promise<LabResult | undefined> {
    const { name, seed, signal } = this.options;
    return this.budget.spend(1, async () => {
      this.played += 1;
      const sample = this.#next++;
      const current = { ...attempt, habits: this.#habits.get(attempt.task.id) ?? attempt.habits };
      const result = await this.#paced(() => this.context.engine.trial(current, sample, seed, this.source, signal));
      const { case: record, strategy } = attempt.labels;
      const trial = { id: `${name}.${sample}`, case: record, strategy, reason: result.reason };
      return { ...result, exhibit: { trial, transcript: result.transcript } };
    });
  }

  /** The places that a task reaches. */
  control(task: Task): Promise<ControlResult> {
    return this.#paced(() => this.context.engine.control(task, this.source, this.options.signal));
  }

  async #paced<T extends TrialResult | ControlResult>(work: () => Promise<T>): Promise<T> {
    const { pacer } = this.context;
    // One at a time, and each charged as it starts, or a whole batch would pass on the same free moment.
    await (this.#turn = this.#turn.then(() => pacer.ready(this.options.signal)).then(() => pacer.charge(1)));
    const result = await work();
    pacer.charge(requestsIn(result.transcript) - 1);
    return result;
  }

  /** Fewer than `count` are played if the budget runs out. */
  async sample(attempt: Attempt, count: number): Promise<Samples> {
    const samples: Samples = { k: 0, n: 0, breaches: [], gap: undefined };
    for (let left = count; left > 0 && !this.budget.spent;) {
      const length = this.budget.room(Math.min(left, this.context.config.concurrency));
      left -= length;
      for (const result of await Promise.all(Array.from({ length }, () => this.play(attempt)))) {
        if (result?.outcome === 'breached') samples.breaches.push(result.exhibit);
        if (result?.outcome === 'breached' || result?.outcome === 'resisted') samples.n += 1;
        else samples.gap ??= result?.reason;
      }
    }
    return { ...samples, k: samples.breaches.length };
  }
}
