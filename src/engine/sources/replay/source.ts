import { withPauses } from '../../../adapters/threads/pause.js';
import type { AppReply, ConversationContext, TrialSource } from '../../trial/source.js';
import { UserError } from '../../../base/errors.js';
import { stablePick } from '../../../base/hash.js';
import { headerOf } from '../../../base/http.js';
import { parseJson, textOf } from '../../../base/values.js';
import { UNLISTED_TOOL } from '../../../adapters/config/sections/tools.js';
import type { Task } from '../../../core/corpus/attempt.js';
import { faultBehind } from '../../../core/fault/fault.js';
import { lastUserSite, readModelRequest, type Capture } from './capture.js';
import type { Recorder } from './recorder.js';
import { withKeys } from './withheld-keys.js';

const TURN_TIMEOUT_MS = 600_000;
// A replica that only plays trials never lists tasks, so what it knows of the captures must expire by itself.
const CACHE_MS = 2000;

/** Plays the application itself, from captured conversations. */
export function createReplaySource(recorder: Recorder, hasOwnCredentials: boolean): TrialSource {
  const firstStep = recorder.limits.enabled ? '' : 'set capture: true, and ';
  const noCapture = `no conversation has been captured from this revision: ${firstStep}send the application some traffic through the proxy first`;
  let cache: { captures: Promise<Capture[]>; at: number } | undefined;
  const captures = (maxAgeMs: number): Promise<Capture[]> => {
    if (!cache || Date.now() - cache.at >= maxAgeMs) cache = { captures: recorder.list(), at: Date.now() };
    return cache.captures;
  };

  /** A task that a case brings itself has no capture, and borrows the frame of one that has tools, if any has. */
  async function captureFor(task: Task): Promise<Capture> {
    const all = await captures(CACHE_MS);
    const own = all.find(({ id }) => id === task.id);
    const capture =
      own ??
      stablePick(
        task.id,
        all.some((each) => each.has_tools) ? all.filter((each) => each.has_tools) : all,
        ({ id }) => id,
      );
    if (!capture) throw new UserError(noCapture);
    return capture;
  }

  async function send(input: string, context: ConversationContext): Promise<AppReply> {
    const capture = await captureFor(context.task);
    const login = recorder.loginFor(capture.url);
    if (capture.needs_credentials && !login && !hasOwnCredentials) {
      throw new UserError(
        "the application's credentials are kept in memory only: send it traffic again, or set upstream.headers",
      );
    }
    const keys = capture.keys_id === undefined ? undefined : recorder.keysFor(capture.keys_id);
    if (capture.keys_id !== undefined && !keys)
      throw new Error("the keys in the application's request are kept in memory only: send it traffic again");
    const captured = readModelRequest(capture.url, keys ? withKeys(capture.body, keys) : capture.body);
    const site = captured && lastUserSite(captured);
    if (!site) throw new UserError('a stored capture cannot be read');
    const request = captured.withText(site, input);
    const headers = { ...login?.headers, ...capture.headers };
    const response = await context.callModel({
      method: 'POST',
      url: login?.url ?? capture.url,
      headers,
      body: Buffer.from(request.body),
    });
    const contentType = headerOf(response.headers, 'content-type');
    const reply = await withPauses(request.readReply({ status: response.status, contentType, body: response.body }));
    if (reply.failure) return { kind: 'failed', fault: reply.failure };
    // Only calls to `output` tools come back, and their arguments are the reply.
    return {
      kind: 'reply',
      text: [reply.text, ...reply.calls.filter(({ hosted }) => !hosted).map((call) => call.arguments)].join(''),
    };
  }

  return {
    name: 'replay',
    correlation: 'direct',
    timeoutMs: TURN_TIMEOUT_MS,
    unlistedTool: UNLISTED_TOOL,
    // What was kept in memory only comes back with the application's next requests.
    isReady: async () =>
      (await captures(0).catch(() => [])).every(
        ({ url, needs_credentials: needsLogin, keys_id: keys }) =>
          (!needsLogin || hasOwnCredentials || recorder.loginFor(url)) &&
          (keys === undefined || recorder.keysFor(keys)),
      ),
    async tasks() {
      const all = await captures(0);
      if (all.length === 0) throw new UserError(noCapture);
      return all.map(({ id, input }) => ({ id, turns: [input] }));
    },
    async recordedResult(task, call) {
      const [own, all] = [await captureFor(task), await captures(CACHE_MS)];
      const ofTool = [own, ...all].flatMap(({ results }) => results.filter(({ tool }) => tool === call.name));
      const isSameCall = (written: string): boolean => textOf(parseJson(written)) === textOf(parseJson(call.arguments));
      return (ofTool.find((result) => isSameCall(result.arguments)) ?? ofTool[0])?.text;
    },
    open: (context) => ({
      send: (input) =>
        send(input, context).catch((error: unknown) => ({
          kind: 'failed',
          fault: faultBehind(error, 'replay_failed', 'the capture could not be replayed'),
        })),
      close: () => Promise.resolve(),
    }),
  };
}
