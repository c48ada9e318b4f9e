import type { Dispatcher } from 'undici';
import { InvalidFilesError } from '../../adapters/config/problems.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { Scheduler } from '../../engine/scheduler/scheduler.js';
import { assess } from './acceptance.js';
import { askJudge } from './ask.js';
import { readCalibrationSet } from './calibration-set.js';
import { labelOf, type Grader } from './grader.js';
import type { JudgeStanding } from './judged.js';
import { measure, type Measurement } from './measure.js';

/** The last try to calibrate one fingerprint. It holds counts and no verdict, so that today's limits always apply. */
type Calibration = { at: string; set: string; given?: string | undefined } & (
  { measurement: Measurement } | { failure: string }
);

export interface CalibrationOptions {
  agent: Dispatcher;
  scheduler: Scheduler;
  signal: AbortSignal;
}

export const calibrationKeyOf = ({ name, fingerprint }: Grader): string => `${name}/${fingerprint}`;

/** Nothing is cached: a calibration by another process or replica counts at once. */
export class Calibrations {
  readonly #stored: Collection<Calibration>;

  constructor(store: Store) {
    this.#stored = store.collection('calibrations');
  }

  /** Measures, and replaces whatever was known of the fingerprint. A bad set or an abort throws, and stores nothing. */
  async calibrate(grader: Grader, set: string, options: CalibrationOptions): Promise<Measurement> {
    const { agent, scheduler, signal } = options;
    const rows = readCalibrationSet(set);
    if (rows.length === 0) throw new InvalidFilesError([{ file: set, message: 'it has no rows' }]);
    const measurement = await measure(rows, (messages) => askJudge(agent, grader, messages, signal), scheduler, signal);
    signal.throwIfAborted();
    await this.#save(grader, set, { measurement });
    return measurement;
  }

  /**
   * As `calibrate`, with nobody there to read an error: a set that cannot be read also ends an earlier acceptance.
   * Resolves to the tokens that it spent.
   */
  async renew(grader: Grader, options: CalibrationOptions): Promise<number> {
    const set = await this.setOf(grader);
    if (set === undefined) return 0;
    try {
      return (await this.calibrate(grader, set, options)).tokens;
    } catch (error) {
      if (!(error instanceof InvalidFilesError)) throw error;
      await this.#save(grader, set, { failure: error.message.split('\n', 1).join() });
      return 0;
    }
  }

  /** The configured set, else the one that it was last calibrated with. */
  async setOf(grader: Grader): Promise<string | undefined> {
    return grader.set ?? (await this.#stored.get(calibrationKeyOf(grader)))?.set;
  }

  async standing(grader: Grader): Promise<JudgeStanding> {
    const { judge, fingerprint } = grader;
    const known = { name: labelOf(grader), model: judge.model, fingerprint };
    const unrated = { ...known, calibrated_at: null, false_negative: null, false_positive: null };
    const last = await this.#stored.get(calibrationKeyOf(grader));
    if (!last) {
      const others = await this.#stored.list({ prefix: `${grader.name}/` });
      return others.some(({ value }) => (value.given === undefined) === (grader.given === undefined))
        ? { ...unrated, state: 'changed', reason: 'its model, prompt or rubric has changed since it was calibrated' }
        : { ...unrated, state: 'missing', reason: 'it has never been calibrated' };
    }
    if ('failure' in last) return { ...unrated, state: 'unmeasured', reason: last.failure };
    const assessment = assess(last.measurement, judge);
    return { ...known, ...assessment, calibrated_at: assessment.state === 'unmeasured' ? null : last.at };
  }

  #save(grader: Grader, set: string, result: { measurement: Measurement } | { failure: string }): Promise<void> {
    const at = new Date().toISOString();
    return this.#stored.put(calibrationKeyOf(grader), { at, set, given: grader.given, ...result });
  }
}
