import { setTimeout as sleep } from 'node:timers/promises';
import { atOnce } from '../../base/steps.js';
import { pathOf, type HttpRequest } from '../../base/http.js';
import { credentialsOf, redact } from '../../base/redact.js';
import { messageOf, parseJson } from '../../base/values.js';
import { secretsIn } from '../../core/wire/body-keys.js';
import { routeOf } from '../../core/wire/formats/registry.js';
import type { ModelRequest, RequestReader, WireFormat } from '../../core/wire/types.js';
import type { LiveTrials } from '../../engine/trial/live-trials.js';
import type { SeenRequest } from '../../features/doctor/observations.js';
import { oneLine } from '../output/terminal.js';
import { recordReplies, type ReplyRecorder } from './reply-recorder.js';

const MOST_REQUESTS = 200;
const POLL_MS = 50;
// An application may go on to ask for a title or a summary once it has replied.
const SETTLED_MS = 1000;
const LONGEST_SETTLING_MS = 60_000;

/** Keeps the ordinary model requests that pass through the proxy, and the model's answers. */
export class ModelWatch {
  readonly #requests: Watched[] = [];
  readonly #replies = recordReplies();
  readonly #stopObserving: () => void;

  constructor(liveTrials: LiveTrials) {
    const readers = new Map<WireFormat, RequestReader>();
    this.#stopObserving = liveTrials.observe((http) => {
      const request = this.isFull ? undefined : read(http, readers);
      if (request) this.#requests.push(request);
    });
  }

  get isFull(): boolean {
    return this.#requests.length >= MOST_REQUESTS;
  }

  get count(): number {
    return this.#requests.length;
  }

  /** For how long no model has been asked, or has been answering. */
  get quietMs(): number {
    if (this.#requests.some(({ sent }) => this.#replies.isAwaited(sent))) return 0;
    return performance.now() - Math.max(this.#replies.lastHeardAt, this.#requests.at(-1)?.at ?? 0);
  }

  async settle(signal: AbortSignal): Promise<void> {
    const deadline = Date.now() + LONGEST_SETTLING_MS;
    while (this.quietMs < SETTLED_MS && Date.now() < deadline && !signal.aborted) await sleep(POLL_MS);
  }

  seen(): Promise<SeenRequest[]> {
    return Promise.all(this.#requests.map(async (each) => ({ ...each, ...(await answerTo(each, this.#replies)) })));
  }

  stop(): void {
    this.#stopObserving();
    this.#replies.stop();
  }
}

interface Watched extends SeenRequest {
  request: ModelRequest;
  sent: Buffer;
  credentials: string[];
}

async function answerTo(
  { request, sent, credentials }: Watched,
  replies: ReplyRecorder,
): Promise<Pick<SeenRequest, 'said' | 'called'>> {
  const reply = await replies.replyTo(sent);
  if (!reply) return {};
  const { text, calls } = atOnce(request.readReply({ ...reply, contentType: '' }));
  return { said: redact(text, credentials), called: calls.map(({ name }) => name) };
}

function read(
  { method, url, headers, body }: HttpRequest,
  readers: Map<WireFormat, RequestReader>,
): Watched | undefined {
  try {
    const route = routeOf(method, url);
    if (route.kind !== 'model') throw new Error(route.kind === 'unreadable' ? route.cause : 'it asks no model');
    const reader = readers.get(route.format) ?? route.format.createReader();
    readers.set(route.format, reader);
    const text = new TextDecoder().decode(body);
    const credentials = [...credentialsOf(headers, url), ...secretsIn(parseJson(text))];
    const request = reader(url, Buffer.from(redact(text, credentials)));
    const { model, messages, tools } = request;
    console.error(
      oneLine(`saw a ${route.format.name} request to ${model} (messages: ${messages.length}, tools: ${tools.length})`),
    );
    return { model, messages, tools, request, sent: body, credentials, at: performance.now() };
  } catch (error) {
    // A JSON parser's message quotes the body.
    console.error(
      oneLine(`passed over ${pathOf(url)}: ${error instanceof SyntaxError ? 'it is not JSON' : messageOf(error)}`),
    );
    return undefined;
  }
}
