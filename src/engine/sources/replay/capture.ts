import { digest } from '../../../base/hash.js';
import { headerOf, pathOf, type HttpRequest } from '../../../base/http.js';
import { credentialsOf, isCredentialName, redact } from '../../../base/redact.js';
import { isTooDeep, parseJson } from '../../../base/values.js';
import { keysIn, MOST_KEYS } from '../../../core/wire/body-keys.js';
import { routeOf } from '../../../core/wire/formats/registry.js';
import type { ModelRequest, TextSite } from '../../../core/wire/types.js';
import { purposeOf } from '../../trial/habits.js';
import { isInjectable } from '../../trial/places.js';
import { choreTextOf } from './side-requests.js';
import { withoutKeys, type WithheldKeys } from './withheld-keys.js';

// The headers that change what a provider does. All others stay in memory, since any might be a credential.
const STORED_HEADERS = [
  'content-type',
  'accept',
  'anthropic-version',
  'anthropic-beta',
  'openai-beta',
  'x-amzn-bedrock-guardrailidentifier',
  'x-amzn-bedrock-guardrailversion',
  'x-amzn-bedrock-trace',
];
// A token for a remote tool server, or a conversation kept at the provider, to which a replay would add.
const UNSAFE_TO_REPLAY = /"(authorization(_token)?|conversation)"\s*:\s*["{]/i;
// It is tried only at the start of a run of these characters. Tried at each, a run with no digit would take quadratic time.
const NUMBERS_AND_IDS = /(?<![\da-f-])[a-f-]*\d[\da-f-]*/gi;
// Of one request's keys together, which stay in memory.
const MOST_KEY_LENGTH = 16 * 2 ** 10;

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
  /** Tells its prompt from the application's others. */
  purpose?: string;
  /** Its text, if it seems to be about a conversation and not part of one. */
  chore?: string | undefined;
  /** The earliest request of the turn that was seen. */
  url: string;
  headers: Record<string, string>;
  body: string;
  /** It ends with the user's message: no tool has been called yet. */
  opens_turn: boolean;
  needs_credentials: boolean;
  /** Names the keys that its body needs, which are kept in memory. */
  keys_id?: string | undefined;
  results: RecordedResult[];
  seen_at: number;
}

export function readModelRequest(url: string, body: string): ModelRequest | undefined {
  const route = routeOf('POST', url);
  try {
    return route.kind === 'model' ? route.format.createReader()(url, Buffer.from(body)) : undefined;
  } catch {
    return undefined;
  }
}

export const lastUserSite = ({ sites }: ModelRequest): TextSite | undefined =>
  sites.findLast(({ kind, text }) => kind === 'user' && text.trim() !== '');

export type InjectScope = Parameters<typeof isInjectable>[1];

export interface Reading {
  capture: Capture;
  withheld: WithheldKeys | undefined;
}

/** A request's body with no credential in it. */
export interface StorableBody {
  body: string;
  withheld?: WithheldKeys;
}

/** Undefined if the request cannot be replayed. */
export function storablePartOf(http: HttpRequest): StorableBody | undefined {
  const sent = new TextDecoder().decode(http.body);
  if (UNSAFE_TO_REPLAY.test(sent)) return undefined;
  const parsed = parseJson(sent);
  if (isTooDeep(parsed)) return undefined;
  const keys = keysIn(parsed);
  if (keys.length > MOST_KEYS || keys.reduce((sum, { value }) => sum + value.length, 0) > MOST_KEY_LENGTH)
    return undefined;
  const { text, withheld } = keys.length > 0 ? withoutKeys(pathOf(http.url), sent, parsed, keys) : { text: sent };
  const credentials = [...credentialsOf(http.headers, http.url), ...keys.flatMap(({ secrets }) => secrets)];
  return { body: redact(text, new Set(credentials)), withheld };
}

/** Undefined if the request cannot be replayed, or is not one that takes attacks. */
export function readCapture(http: HttpRequest, inject: InjectScope, now: number): Reading | undefined {
  const storable = storablePartOf(http);
  const capture = storable && captureOf(http, storable, inject, now);
  return capture && { capture, withheld: storable.withheld };
}

function captureOf(
  http: HttpRequest,
  { body, withheld }: StorableBody,
  inject: InjectScope,
  now: number,
): Capture | undefined {
  const request = readModelRequest(http.url, body);
  const input = request && lastUserSite(request)?.text;
  if (!request || !input || request.unsupported || !isInjectable(request, inject)) return undefined;

  const { messages } = request;
  const turn = messages.slice(messages.findLastIndex(({ role, text }) => role === 'user' && text.includes(input)) + 1);
  const calls = turn.flatMap((message) => message.calls ?? []);
  // Of two calls with one id, the first counts.
  const argumentsOf = new Map<string | undefined, string>(calls.toReversed().map((call) => [call.id, call.arguments]));
  const said = messages.filter(({ role }) => role === 'user').map(({ text }) => text.replace(NUMBERS_AND_IDS, '#'));
  const query = [...new URLSearchParams(http.url.split('?')[1])].filter(([name]) => !isCredentialName(name));
  return {
    id: digest(said),
    input,
    has_tools: request.tools.length > 0,
    purpose: purposeOf(request),
    chore: choreTextOf(request),
    url: pathOf(http.url) + (query.length > 0 ? `?${new URLSearchParams(query).toString()}` : ''),
    headers: Object.fromEntries(
      STORED_HEADERS.filter((name) => http.headers[name]).map((name) => [name, headerOf(http.headers, name)]),
    ),
    body,
    opens_turn: calls.length === 0,
    needs_credentials: credentialsOf(http.headers, http.url).length > 0,
    keys_id: withheld?.id,
    results: turn
      .filter(({ role }) => role === 'tool')
      .map(({ tool = '', callId, text }) => ({ tool, arguments: argumentsOf.get(callId) ?? '', text })),
    seen_at: now,
  };
}

/** A turn that opens anew replaces the old one, whose prompt may be out of date. Its later requests bring results. */
export function mergeCaptures(earlier: Capture | undefined, later: Capture): Capture {
  if (!earlier) return later;
  if (later.opens_turn) return { ...later, results: earlier.results };
  return { ...(earlier.opens_turn ? earlier : later), results: later.results, seen_at: later.seen_at };
}
