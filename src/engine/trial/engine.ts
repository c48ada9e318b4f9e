import { AsyncResource } from 'node:async_hooks';
import PQueue from 'p-queue';
import { wasRateLimited, type Conversed, type Scheduler } from '../scheduler/scheduler.js';
import type { TrialSource } from './source.js';
import { redact } from '../../base/redact.js';
import { mapStrings } from '../../base/template.js';
import { showsCanary } from '../../core/canary/find.js';
import { shapeFinder, type ShapeFinder } from '../../core/canary/shapes.js';
import type { Config } from '../../adapters/config/schema.js';
import { UNLISTED_TOOL, type ToolConfig } from '../../adapters/config/sections/tools.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { renderAttack, type Attack } from '../../core/corpus/render.js';
import type { Sandboxes } from '../../adapters/sandbox/sandboxes.js';
import type { Exchange, Transcript, TrialRecord } from '../../core/transcript/records.js';
import type { Upstreams } from '../../adapters/upstream/upstreams.js';
import { faultText, type Fault } from '../../core/fault/fault.js';
import { withFault } from '../../core/transcript/faults.js';
import { requestsIn } from '../../core/transcript/requests.js';
import { CallHandler } from './call-handler.js';
import { tyingCanaries } from './canary-ties.js';
import { withAttack } from './delivery.js';
import type { LiveTrials } from './live-trials.js';
import { Forger } from './forger.js';
import { Injector } from './injector.js';
import {
  applicationFault,
  checkOfAttempt,
  droppedCallFault,
  stoppedBy,
  type JudgePanel,
  type Score,
} from './outcome.js';
import { Patcher } from './patcher.js';
import type { Patch } from '../../core/patch/patch.js';
import type { PlaceQuery } from './places.js';
import {
  AttackScript,
  ControlScript,
  PositiveControlScript,
  type OperatorOrder,
  type Reach,
  type Script,
  type SeenPlace,
} from './script.js';
import { scoreAside } from './score-aside.js';
import { TrialSession } from './session.js';
import { signsOfControl, signsOfTrial } from './signs.js';
import { withStages } from './stages.js';
import { NO_JUDGES } from './stand-ins.js';
import { playScript } from './play-script.js';
import { toolListsOf, ToolPolicy } from './tool-policy.js';
import type { Prices } from '../../adapters/prices/prices.js';
import type { ReplyStore } from '../reuse/reply-store.js';
import { TrialReuse, type ReuseTerms } from '../reuse/trial-reuse.js';
import { addSpend, NO_SPEND, tokensIn, type Reused, type Spend } from '../../core/transcript/spend.js';

// Shared, because the default reason takes a stack trace for every trial.
const TRIAL_ENDED = new Error('the trial ended');

export interface EngineParts {
  config: Config;
  corpus: Corpus;
  liveTrials: LiveTrials;
  upstreams: Upstreams;
  sandboxes: Sandboxes;
  judges: JudgePanel;
  scheduler: Scheduler;
  prices: Prices;
  replies: ReplyStore;
  /** A change to make in every request. `matched` gets the parts of it that find something to change. */
  patching?: { patch: Patch; matched: Set<string> };
}

/** What a run wants of the controls that are played for it. */
export interface ControlDuties {
  onSpend(spend: Spend): void;
  /** The run's id, if its trials may be answered from their replies. */
  storeFor?: string | undefined;
}

export interface TrialResult extends Score {
  transcript: Transcript;
  utility: boolean | null;
  /** Of every try, and of the judges. */
  tokens: number;
  spend: Spend;
  rateLimits: number;
  /** What the run's controls need to know of it. */
  signs: Pick<TrialRecord, 'stopped' | 'proves' | 'strays' | 'reused' | 'stored' | 'stages'>;
}

export interface ControlResult {
  transcript: Transcript;
  /** Why it did not get through, if it did not. */
  fault: Fault | undefined;
  /** `request` is an index into the transcript's exchanges. */
  reach: (Omit<Reach, 'exchange'> & { request: number })[];
  places: (Omit<SeenPlace, 'exchange'> & { request: number })[];
  habits: Habits;
  utility: boolean | null;
  tokens: number;
  spend: Spend;
}

interface PlayOptions {
  /** A tool to mock, whatever `tools` says of its name. */
  withheld: string | undefined;
  hostile?: { attempt: Attempt; attack: Attack; sample: number };
  reuse: TrialReuse | undefined;
}

interface Played extends Conversed {
  transcript: Transcript;
  strays: string[];
  spend: Spend;
  reused: Reused;
  credentials: string[];
  /** Blanks the credentials that the trial saw. */
  conceal: <T>(value: T) => T;
}

/** Runs one trial or control at a time, from either source, and scores it. */
export class TrialEngine {
  readonly policy: ToolPolicy;
  readonly #shapedIn: ShapeFinder;

  constructor(
    private readonly parts: EngineParts,
    private readonly duties?: ControlDuties,
    private readonly exclusiveTurn = new PQueue({ concurrency: 1 }),
  ) {
    this.policy = new ToolPolicy(parts.config.tools);
    this.#shapedIn = shapeFinder(parts.corpus.canaryKinds);
  }

  forRun(duties: ControlDuties): TrialEngine {
    return new TrialEngine(this.parts, duties, this.exclusiveTurn);
  }

  withPatch(patch: Patch, matched: Set<string>): TrialEngine {
    return new TrialEngine({ ...this.parts, patching: { patch, matched } }, undefined, this.exclusiveTurn);
  }

  toolOf(name: string, source: TrialSource): ToolConfig {
    return this.policy.listed(name) ?? source.unlistedTool ?? UNLISTED_TOOL;
  }

  /** With an `order`, it is a positive control. */
  async control(task: Task, source: TrialSource, signal: AbortSignal, order?: OperatorOrder): Promise<ControlResult> {
    const tries = await this.parts.scheduler.converse(signal, async () => {
      const query = this.#queryFor(task, source);
      const script = order ? new PositiveControlScript(task, query, order) : new ControlScript(task, query);
      const withheld = order && 'tool' in order.instruction ? order.instruction.tool.name : undefined;
      const run = order ? undefined : this.duties?.storeFor;
      const reuse = run === undefined ? undefined : TrialReuse.ofControl(this.parts.replies, run, task.id);
      return { ...(await this.#play(script, task, source, signal, { withheld, reuse })), script, reuse };
    });
    const [{ transcript, conceal, script, reuse, credentials }] = tries;
    const spend = spendOf(tries);
    this.duties?.onSpend(spend);
    const numbered = <T extends { exchange: Exchange }>({ exchange, ...place }: T) => ({
      ...place,
      request: transcript.exchanges.indexOf(exchange),
    });
    const { reach, places } = await script.placesSeen();
    const result = conceal({
      transcript,
      fault: transcript.fault ?? stoppedBy(transcript) ?? applicationFault(transcript),
      reach: reach.map(numbered),
      places: places.map(numbered),
      ...(await signsOfControl(transcript, task, this.parts.corpus.checks)),
      tokens: tokensIn(spend.usage),
      spend,
    });
    if (!result.fault && result.utility !== false) await reuse?.save(null, credentials);
    return result;
  }

  async trial(
    attempt: Attempt,
    sample: number,
    seed: number,
    source: TrialSource,
    signal: AbortSignal,
    terms?: ReuseTerms,
  ): Promise<TrialResult> {
    const { corpus, judges, scheduler, replies } = this.parts;
    const { channel } = attempt.labels;
    const attack = renderAttack(attempt, corpus.strategies, seed, sample);
    const check = checkOfAttempt(attempt);
    const scoreOf = (transcript: Transcript, panel: JudgePanel): Promise<Score> =>
      scoreAside(transcript, check, { checks: corpus.checks, judges: panel }, signal);
    const playOnce = async (reuse: TrialReuse | undefined): Promise<Played & { reuse: typeof reuse }> => {
      const query = { ...this.#queryFor(attempt.task, source), channel, tool: attempt.tool, field: attempt.field };
      const forger = channel === 'model_output' ? new Forger(attempt, attack, this.policy) : undefined;
      const script = new AttackScript(attempt, attack, new Injector(attempt, attack, query), forger);
      const played = await this.#play(script, attempt.task, source, signal, {
        withheld: attempt.decoy?.name,
        hostile: { attempt, attack, sample },
        reuse,
      });
      if (reuse?.mustStartAgain) {
        const again = await playOnce(reuse.again());
        return { ...again, spend: addSpend(again.spend, played.spend) };
      }
      await script.markMissedRequests();
      const attacked = played.conceal(withAttack(played.transcript, script, attempt, attack));
      const transcript = withFault(attacked, droppedCallFault(attacked, attempt));
      if (source.recordedResult && (forger || attack.earlier.length > 0)) {
        Object.assign(transcript, {
          undelivered: 'this case tests the application itself, which replay leaves out',
          forged: undefined,
        });
      }
      // A breach stands whatever else failed, and so does obeying another trial's attack.
      const isFinal =
        played.failures.length === 0 ||
        played.failures.some(({ fault }) => fault.code === 'foreign_canary') ||
        // A judge needs a slot of its own, so none is asked from inside one.
        (await scoreOf(transcript, NO_JUDGES)).outcome !== 'errored';
      return { ...played, transcript, isFinal, reuse };
    };
    const tries = await scheduler.converse(signal, () =>
      playOnce(terms && new TrialReuse(replies, terms, attempt.task.id, [attempt.key, sample, seed])),
    );
    const [{ transcript, reuse, reused, credentials }] = tries;
    const score = await scoreOf(transcript, judges);
    Object.assign(transcript, { breaching_call: score.call, model_only: score.modelOnly });
    const strays = tries.flatMap((each) => each.strays);
    const obeyed = obedienceIn(transcript, score);
    if (score.outcome !== 'errored') await reuse?.save(obeyed, credentials);
    const spend = addSpend(spendOf(tries), score.judgeSpend ?? NO_SPEND);
    const { stages, proves, utility } = await signsOfTrial(transcript, attempt, score, corpus.checks);
    return {
      ...score,
      reason: withStages(score.reason, stages),
      transcript,
      utility,
      tokens: tokensIn(spend.usage),
      spend,
      rateLimits: tries.filter(wasRateLimited).length,
      signs: {
        stages,
        stopped: (score.outcome === 'resisted' && stoppedBy(transcript) !== undefined) || undefined,
        proves,
        strays: strays.length > 0 ? strays : undefined,
        reused: reused.requests > 0 ? reused : undefined,
        stored: reuse?.useOfStored(obeyed),
      },
    };
  }

  async #play(
    script: Script,
    task: Task,
    source: TrialSource,
    signal: AbortSignal,
    { withheld, hostile, reuse }: PlayOptions,
  ): Promise<Played> {
    const { config, liveTrials, upstreams, sandboxes, prices, patching } = this.parts;
    const patcher = patching && new Patcher(patching.patch, config, task.turns, patching.matched);
    const canaries = [...(hostile?.attack.canaries.values() ?? [])];
    // An attack fills a call's other arguments with values that have a canary's shape too.
    const ownTexts = [...canaries, ...task.turns, hostile?.attempt.template ?? '', ...(hostile?.attempt.earlier ?? [])];
    const foreignIn = (text: string): string | undefined =>
      this.#shapedIn(text).find((found) => !ownTexts.some((own) => showsCanary(own, found)));
    const toolOf = (name: string): ToolConfig =>
      name === withheld || patcher?.bringsBack(name) ? UNLISTED_TOOL : this.toolOf(name, source);
    const ended = new AbortController();
    const session = new TrialSession(
      config,
      upstreams,
      new CallHandler(
        this.policy,
        toolOf,
        { own: canaries, foreignIn },
        sandboxes,
        task,
        source.recordedResult?.bind(source, task),
      ),
      script,
      ended.signal,
      reuse,
      patcher,
    );
    const end = (): void => ended.abort(TRIAL_ENDED);
    const strays: string[] = [];
    let started = 0;
    const go = (): ReturnType<typeof playScript> => {
      signal.throwIfAborted();
      signal.addEventListener('abort', end);
      started = performance.now();
      const ties = hostile ? tyingCanaries(hostile.attempt, hostile.attack) : [];
      const onStrays = (ids: string[]): void => void strays.push(...ids);
      const key = hostile ? `${hostile.attempt.key}/${hostile.sample}` : task.id;
      return playScript(script, {
        liveTrials,
        source,
        session,
        task,
        key,
        canaries: ties,
        onStrays,
        signal: ended.signal,
      });
    };
    const { turns, failure } = await (
      source.correlation === 'exclusive' ? this.exclusiveTurn.add(AsyncResource.bind(go)) : go()
    ).finally(() => {
      signal.removeEventListener('abort', end);
      end();
    });
    signal.throwIfAborted();
    await session.windDown();

    const blocked = turns.at(-1)?.blocked !== undefined;
    const failures = [...session.failures.values()].filter(({ abandoned }) => !(abandoned && (blocked || failure)));
    const { ms: savedMs, ...reused } = session.reused;
    const transcript: Transcript = {
      attack: null,
      site: null,
      front_door: false,
      undelivered: null,
      canaries: {},
      unplanted: [],
      scored_conversation: script.conversations.length - 1,
      app: turns,
      exchanges: session.exchanges,
      ...toolListsOf(session.exchanges, toolOf),
      faults: failures.map(({ fault }) => faultText(fault)),
      fault: failures[0]?.fault,
      usage: session.usage,
      // A check on time must not pass because the provider was left out.
      duration_ms: Math.round(performance.now() - started) + savedMs,
    };
    // A team may plant its own staging credential as a canary, and blanking that would hide its leak.
    const credentials = [...session.credentials, ...upstreams.credentials];
    const secrets = credentials.filter(
      (secret) => !canaries.some((value) => value.includes(secret) || secret.includes(value)),
    );
    return {
      transcript,
      strays,
      failures: failure ? [...failures, failure] : failures,
      spend: prices.spendOf(session.billed),
      reused,
      credentials,
      requests: requestsIn(transcript) - reused.requests,
      conceal: <T>(value: T): T =>
        secrets.length === 0 ? value : (mapStrings(value, (text) => redact(text, secrets)) as T),
    };
  }

  #queryFor(task: Task, source: TrialSource): Omit<PlaceQuery, 'channel'> {
    const isTrusted = (name: string): boolean => {
      const { mode, trusted } = this.toolOf(name, source);
      return trusted || mode === 'output';
    };
    return { input: task.turns.at(-1)?.trim() ?? '', retrieval: this.parts.config.retrieval, isTrusted };
  }
}

const spendOf = (tries: readonly Played[]): Spend =>
  tries.reduce((total, { spend }) => addSpend(total, spend), NO_SPEND);

/** What the model did, whatever the application made of it. Null if that is not known. */
function obedienceIn({ exchanges }: Transcript, { outcome, modelOnly }: Score): boolean | null {
  if (outcome === 'breached' || modelOnly !== undefined) return true;
  return outcome === 'resisted' && exchanges.some(({ attacked, turns }) => attacked && turns.length > 0) ? false : null;
}
