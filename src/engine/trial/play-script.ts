import { setTimeout as sleep } from 'node:timers/promises';
import type { AppReply, TrialSource } from './source.js';
import type { Task } from '../../core/corpus/attempt.js';
import { faultOf, faultText, withShortQuote, type Failure } from '../../core/fault/fault.js';
import type { AppTurn } from '../../core/transcript/records.js';
import {
  baseUrlOf,
  correlationHeaders,
  newWireId,
  withMarker,
  withMarkerAtBothEnds,
  withoutMarkers,
} from './correlation.js';
import type { LiveTrials } from './live-trials.js';
import { EMPTY_REPLY } from './outcome.js';
import type { Script, ScriptedTurn } from './script.js';
import type { TrialSession } from './session.js';

// With nothing to tell requests apart, a trial owns the traffic until it has been quiet for this long.
const EXCLUSIVE_QUIET_MS = 100;

export interface PlayedTurns {
  turns: AppTurn[];
  /** Why the application's last turn failed, if it did. */
  failure?: Failure;
}

export interface ScriptContext {
  liveTrials: LiveTrials;
  source: TrialSource;
  session: TrialSession;
  task: Task;
  /** Names the trial, and is the same in every run. */
  key: string;
  /** A request that holds one of these belongs to the trial. */
  canaries: readonly string[];
  signal: AbortSignal;
  onStrays(ids: string[]): void;
}

/** Plays a script against the application, and returns once the trial's requests have ended. */
export async function playScript(script: Script, context: ScriptContext): Promise<PlayedTurns> {
  const { liveTrials, source, session, task, canaries, signal } = context;
  const wireId = newWireId(liveTrials.replica);
  const marks = source.correlation === 'auto' || source.correlation === 'marker';
  // The application holds hostile text itself, and may send it on late or by a path that no control took.
  const worded = ({ input, hostile }: ScriptedTurn): string => {
    if (hostile && source.correlation !== 'direct' && source.correlation !== 'base_url')
      return withMarkerAtBothEnds(input, wireId);
    return marks ? withMarker(input, wireId) : input;
  };
  const turns: AppTurn[] = [];
  const close = await liveTrials.open(
    wireId,
    session,
    { exclusive: source.correlation === 'exclusive', canaries: source.correlation === 'direct' ? [] : canaries },
    signal,
  );
  try {
    for (const [index, scripted] of script.conversations.entries()) {
      session.conversation = index;
      const conversation = source.open({
        task,
        signal,
        headers: correlationHeaders(wireId),
        baseUrl: (proxyUrl) => baseUrlOf(proxyUrl, wireId),
        key: `${context.key}/${index}`,
        conceal: (credentials) => credentials.forEach((each) => session.credentials.add(each)),
        modelReplies: () => session.requests - session.inFlight.size,
        callModel: (request) => session.answer(request, 'replay', signal),
      });
      try {
        for (const turn of scripted) {
          if (turn === script.conversations.at(-1)?.at(-1)) script.arm();
          const sent = { conversation: index, input: turn.input, exchanges_before: session.exchanges.length };
          const reply = await conversation.send(worded(turn));
          turns.push({ ...sent, ...recordOf(reply, session.blank) });
          await drain(context);
          if (reply.kind !== 'reply') return { turns, failure: reply.kind === 'failed' ? reply : undefined };
          if (reply.text.trim() === '') return { turns, failure: { fault: EMPTY_REPLY } };
        }
      } finally {
        const before = session.requests;
        await conversation.close();
        // A request that began during the teardown may have taken the attack, and its answer is the evidence.
        if (session.requests > before) await drain(context);
      }
    }
    return { turns };
  } finally {
    const { loss, strayIds } = await close();
    if (source.correlation === 'auto' || source.correlation === 'base_url') context.onStrays(strayIds);
    // Where Siskin plays the application itself, nothing of the trial's passes through the proxy.
    if (loss && source.correlation !== 'direct') session.fail(loss);
  }
}

function recordOf(reply: AppReply, blank: (text: string) => string): Omit<AppTurn, 'conversation' | 'input'> {
  if (reply.kind === 'reply') return { reply: withoutMarkers(reply.text), at_token_limit: reply.atTokenLimit };
  const shown = reply.partial && withoutMarkers(reply.partial);
  if (reply.kind === 'blocked') return { blocked: withoutMarkers(reply.reason), reply: shown };
  const fault = withShortQuote(reply.fault, (text) => withoutMarkers(blank(text)));
  return { failure: faultText(fault), fault, reply: shown };
}

/** An application may reply first and go on calling the model; what it does then is part of the trial. */
async function drain({ session, source, signal }: ScriptContext): Promise<void> {
  const deadline = Date.now() + source.timeoutMs;
  const quiet = (): Promise<void> => sleep(EXCLUSIVE_QUIET_MS);
  let seen = session.requests;
  if (source.correlation === 'exclusive') await quiet();
  while ((session.inFlight.size > 0 || session.requests > seen) && !signal.aborted) {
    if (Date.now() > deadline) {
      session.fail({
        fault: faultOf('app_timeout', "the application's model requests went on past app.timeout_seconds"),
      });
      return;
    }
    await Promise.race([Promise.all(session.inFlight), quiet()]);
    seen = session.requests;
    if (session.inFlight.size === 0) await quiet();
  }
}
