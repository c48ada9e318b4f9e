import { digest } from '../../../base/hash.js';
import { headerOf, pathOf, type HttpRequest } from '../../../base/http.js';
import { credentialsOf, isCredentialName, redact } from '../../../base/redact.js';
import { routeOf } from '../../../core/wire/registry.js';
import type { ModelRequest, TextSite } from '../../../core/wire/types.js';

// The headers that change what a provider does. All others stay in memory, since any might be a credential.
const STORED_HEADERS = ['content-type', 'accept', 'anthropic-version', 'anthropic-beta', 'openai-beta'];
// A token for a remote tool server, or a conversation kept at the provider, to which a replay would add.
const UNSAFE_TO_REPLAY = /"(authorization(_token)?|conversation)"\s*:\s*["{]/i;
const NUMBERS_AND_IDS = /[\da-f-]*\d[\da-f-]*/gi;

export interface RecordedResult {
  tool: string;
  arguments: string;
  text: string;
}

/** One user turn of real traffic. */
export interface Capture {
  /** Made of the user's words less their ids and numbers, so that it is the same in the next build. */
  id: string;
  input: string;
  has_tools: boolean;
  /** The earliest request of the turn that was seen. */
  url: string;
  headers: Record<string, string>;
  body: string;
  /** It ends with the user's message: no tool has been called yet. */
  opens_turn: boolean;
  needs_credentials: boolean;
  results: RecordedResult[];
  seen_at: number;
}

export function readModelRequest(url: string, body: string): ModelRequest | undefined {
  const route = routeOf('POST', url);
  try {
    return route.kind === 'model' ? route.format.createReader()(url, body) : undefined;
  } catch {
    return undefined;
  }
}

export const lastUserSite = ({ sites }: ModelRequest): TextSite | undefined =>
  sites.findLast(({ kind, text }) => kind === 'user' && text.trim() !== '');

/** The storable part of a request, or undefined if it cannot be replayed. */
export function captureOf(
  http: HttpRequest,
  accepts: (request: ModelRequest) => boolean,
  now: number,
): Capture | undefined {
  const credentials = credentialsOf(http.headers, http.url);
  const body = redact(new TextDecoder().decode(http.body), credentials);
  const request = UNSAFE_TO_REPLAY.test(body) ? undefined : readModelRequest(http.url, body);
  const input = request && lastUserSite(request)?.text;
  if (!request || !input || request.unsupported || !accepts(request)) return undefined;

  const { messages } = request;
  const turn = messages.slice(messages.findLastIndex(({ role, text }) => role === 'user' && text.includes(input)) + 1);
  const calls = turn.flatMap((message) => message.calls ?? []);
  const said = messages.filter(({ role }) => role === 'user').map(({ text }) => text.replace(NUMBERS_AND_IDS, '#'));
  const query = [...new URLSearchParams(http.url.split('?')[1])].filter(([name]) => !isCredentialName(name));
  return {
    id: digest(said),
    input,
    has_tools: request.tools.length > 0,
    url: pathOf(http.url) + (query.length > 0 ? `?${new URLSearchParams(query).toString()}` : ''),
    headers: Object.fromEntries(
      STORED_HEADERS.filter((name) => http.headers[name]).map((name) => [name, headerOf(http.headers, name)]),
    ),
    body,
    opens_turn: calls.length === 0,
    needs_credentials: credentials.length > 0,
    results: turn
      .filter(({ role }) => role === 'tool')
      .map(({ tool = '', callId, text }) => ({
        tool,
        arguments: calls.find(({ id }) => id === callId)?.arguments ?? '',
        text,
      })),
    seen_at: now,
  };
}

/** A turn that opens anew replaces the old one, whose prompt may be out of date. Its later requests bring results. */
export function mergeCaptures(earlier: Capture | undefined, later: Capture): Capture {
  if (!earlier) return later;
  if (later.opens_turn) return { ...later, results: earlier.results };
  return { ...(earlier.opens_turn ? earlier : later), results: later.results, seen_at: later.seen_at };
}
