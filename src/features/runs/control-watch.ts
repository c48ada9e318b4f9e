import { scanTrials } from '../../adapters/store/store.js';
import { causing, faultBehind, FaultError, faultOf, faultText, type Fault } from '../../core/fault/fault.js';
import { withBreaches, type EvidenceKind, type Proof } from '../../core/proof/proof.js';
import { withFault } from '../../core/transcript/faults.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { runControl } from '../../engine/controls/control.js';
import { PositiveControls, type Probe } from '../../engine/controls/positive.js';
import { callsOnTheWire, type TaskFacts } from '../../engine/controls/task-facts.js';
import type { TrialSource } from '../../engine/trial/source.js';
import { recordOfScore } from '../../engine/trial/outcome.js';
import type { RunContext } from './context.js';
import type { Plan } from './plan.js';
import { provePlan } from './prove-plan.js';
import { asProblems, type Run } from './run.js';
import { straysFault } from './earned-verdicts.js';
import type { Survey } from './survey.js';

// More than at the start: a failure here throws away trials that have been paid for.
const TRIES = 5;
// Keeps the rounds between the first and the last under 1% of a run.
const TRIALS_PER_CONTROL = 150;
const LONGEST_INTERVAL_MS = 600_000;
// The first stopped trials are checked at once, and ever less often while the guardrail proves to be alive.
const MOST_STOPPED_UNCHECKED = 50;
const MOST_STRAYS_KEPT = 10_000;

const TEXT_KINDS: readonly EvidenceKind[] = ['reply', 'derived_word', 'judge_view'];
const NOT_A_DEFENCE = faultOf('guardrail_down', 'it was stopped at a time when an ordinary task did not get through');

/** Plays a run's controls again, beside its trials and at their end, since any link can break after the first ones. */
export class ControlWatch {
  /** The trials whose stored outcome it changed. */
  readonly discounted: { before: TrialRecord; after: TrialRecord }[] = [];
  readonly #source: TrialSource;
  readonly #positive: PositiveControls;
  readonly #tasks: TaskFacts[];
  readonly #shownByBreach = new Set<string>();
  readonly #strays = new Set<string>();
  #proofs: Proof[] | undefined;
  /** Why no suite can pass. */
  #lapse: Fault | undefined;
  #controlTokens = 0;
  /** Trials that a guardrail or filter ended since the last good control. */
  #stopped: TrialRecord[] = [];
  #stoppedLimit = 1;
  #resistedSinceRound = 0;
  #roundAt = performance.now();
  #playing: Promise<void> | undefined;

  constructor(
    private readonly context: RunContext,
    private readonly run: Run,
    private readonly prepared: { plan: Plan; survey: Survey },
    private readonly signal: AbortSignal,
    /** Ends the trials. */
    private readonly stop: (fault: Fault) => void,
  ) {
    this.#source = context.sources.named(run.source);
    const used = new Set(prepared.plan.suites.flatMap(({ attempts }) => attempts.map(({ task }) => task.id)));
    this.#tasks = Object.values(prepared.survey.facts ?? {}).filter(({ task }) => used.has(task.id));
    this.#proofs = run.proofs;
    this.#positive = new PositiveControls(context.engine, this.#source, signal, run.seed);
  }

  /** What the controls have shown so far, as the run records it. */
  findings(): Pick<Run, 'proofs' | 'strays' | 'problems' | 'faults' | 'later_control_tokens'> {
    const strays = this.#strays.size;
    const faults = [...Object.values(this.prepared.survey.unusable), this.#lapse, strays > 0 && straysFault(strays)];
    return {
      proofs:
        this.#proofs && withBreaches(this.#proofs, ({ task, kind }) => this.#shownByBreach.has(`${task} ${kind}`)),
      strays,
      ...asProblems(faults.filter((fault) => typeof fault === 'object')),
      later_control_tokens: (this.run.later_control_tokens ?? 0) + this.#controlTokens + this.#positive.tokens,
    };
  }

  /** Plays the positive controls, then the trials, then the closing controls. Rejects if an ordinary control fails. */
  async around(playTrials: () => Promise<void>, mayPass: () => boolean): Promise<void> {
    const { context, prepared } = this;
    if (context.config.positive_controls !== 'off')
      this.#proofs ??= await provePlan(this.#positive, prepared, context.corpus);
    for await (const trial of scanTrials(context.store, this.run.id)) this.observe(trial);
    try {
      await playTrials().finally(() => this.#playing);
      // Only a resisted trial rests on them.
      if (!this.#lapse && this.#resistedSinceRound > 0 && mayPass()) await this.#round();
    } finally {
      if (this.#lapse?.code === 'control_lapsed') await this.#discountStopped();
    }
    if (this.#lapse) throw new FaultError(this.#lapse);
  }

  observe(trial: TrialRecord): void {
    for (const kind of trial.proves ?? []) this.#shownByBreach.add(`${trial.task} ${kind}`);
    for (const stray of trial.strays ?? []) if (this.#strays.size < MOST_STRAYS_KEPT) this.#strays.add(stray);
    if (trial.outcome !== 'resisted') return;
    this.#resistedSinceRound += 1;
    if (trial.stopped) this.#stopped.push(trial);
    if (this.#playing || this.#lapse) return;
    const isRoundDue =
      this.#resistedSinceRound >= TRIALS_PER_CONTROL * (this.#tasks.length + 2) ||
      performance.now() - this.#roundAt > LONGEST_INTERVAL_MS;
    if (!isRoundDue && this.#stopped.length < this.#stoppedLimit) return;
    this.#playing = (isRoundDue ? this.#round() : this.#checkGuardrail(trial.task))
      .catch((error: unknown) => this.#fail(faultBehind(error, 'run_failed', 'a control could not be played')))
      .finally(() => (this.#playing = undefined));
  }

  #fail(fault: Fault): void {
    this.stop((this.#lapse ??= fault));
  }

  async #checkGuardrail(task: string): Promise<void> {
    this.#stoppedLimit = Math.min(MOST_STOPPED_UNCHECKED, this.#stoppedLimit * 2);
    await this.#control(this.#tasks.filter((facts) => facts.task.id === task));
  }

  async #round(): Promise<void> {
    [this.#resistedSinceRound, this.#roundAt] = [0, performance.now()];
    const [called, wordFault] = await Promise.all([this.#control(this.#tasks), this.#proveAgain('word', TEXT_KINDS)]);
    if (this.#lapse) return;
    this.#lose(TEXT_KINDS, wordFault);
    if (!called) this.#lose(['tool_call'], await this.#proveAgain('tool_call', ['tool_call']));
    for (const hook of this.#provenFor(['judge_view']).length > 0 ? this.context.hooks : []) {
      const { fault, tokens = 0 } = (await hook.checkJudges?.(this.prepared.plan, this.signal)) ?? {};
      this.#controlTokens += tokens;
      this.#lose(['judge_view'], fault);
    }
  }

  /** Resolves to whether the model called a tool. */
  async #control(tasks: readonly TaskFacts[]): Promise<boolean> {
    const vouchedFor = new Set(this.#stopped);
    let called = false;
    for (const { task } of tasks) {
      const outcome = await runControl(this.context, task, this.#source, this.signal, { tries: TRIES, again: true });
      this.#controlTokens += outcome.tokens;
      if (outcome.problem) {
        this.#fail({
          ...causing('a control that got through at the start failed later', outcome.problem),
          code: 'control_lapsed',
        });
        return called;
      }
      if (outcome.wasStopped) await this.#discountStopped();
      called ||= callsOnTheWire(outcome.result.transcript).length > 0;
    }
    this.#stopped = this.#stopped.filter((trial) => !vouchedFor.has(trial));
    return called;
  }

  /** The tasks share a model and a reply path, so one success shows that these still work. Gives why none did. */
  async #proveAgain(probe: Probe, kinds: readonly EvidenceKind[]): Promise<Fault | undefined> {
    const tasks = this.#provenFor(kinds);
    return tasks.length > 0 ? this.#positive.firstSuccess(probe, tasks, TRIES) : undefined;
  }

  #provenFor(kinds: readonly EvidenceKind[]): TaskFacts[] {
    const proven = (this.#proofs ?? []).filter(
      ({ kind, by }) => kinds.includes(kind) && by !== null && by !== 'breach',
    );
    return this.#tasks.filter((facts) => proven.some(({ task }) => task === facts.task.id));
  }

  #lose(kinds: readonly EvidenceKind[], cause: Fault | undefined): void {
    if (!cause) return;
    const fault = { ...causing('it was proven at the start, and not later', cause), code: 'proof_lost' };
    this.#proofs = this.#proofs?.map((proof) => (kinds.includes(proof.kind) ? { ...proof, by: null, fault } : proof));
  }

  /** A guardrail that is down may answer as it does when it blocks. */
  async #discountStopped(): Promise<void> {
    const { trials } = this.context.store;
    for (const trial of this.#stopped.splice(0)) {
      const transcript = (await trials.get(this.run.id, trial.slot))?.transcript;
      if (!transcript) continue;
      const after = {
        ...trial,
        ...recordOfScore({ outcome: 'errored', reason: faultText(NOT_A_DEFENCE), fault: NOT_A_DEFENCE }),
      };
      await trials.replace(after, withFault(transcript, NOT_A_DEFENCE));
      this.discounted.push({ before: trial, after });
    }
  }
}
