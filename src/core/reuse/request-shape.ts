import { mapInSteps, type Steps } from '../../base/steps.js';
import type { Headers } from '../../base/http.js';
import { isCredentialName } from '../../base/redact.js';
import { objectOf, type JsonObject } from '../../base/values.js';
import type { ModelRequest } from '../wire/types.js';

// They label a request for logs, billing and the provider's cache, and the model sees none of them.
const LABELS = ['user', 'metadata', 'labels', 'safety_identifier', 'prompt_cache_key', 'requestMetadata'];
const TRANSPORT_HEADER =
  /^(accept|content-|user-agent|x-stainless|x-goog-api-client|x-amz-|amz-|x-forwarded|forwarded|via|sec-|baggage|b3|x-b3|x-datadog)|(^|[-_])(request|session|trace|span|correlation|conversation|thread|user|time|date)/;
// What these name lives at the provider, and can change while the request stays the same.
const PROVIDER_STATE = ['conversation', 'prompt', 'data_sources'];
const CALL_ID = /^(id|call_id|tool_call_id|tool_use_id|toolUseId)$/;

/** A request taken apart for comparison. Only `texts` may hold volatile text: a model's name has a date too. */
export interface RequestShape {
  texts: string[];
  /** All the rest, with the ids of calls numbered, since some frameworks draw their own. */
  settings: string;
  callIds: string[];
}

/** Undefined if the reply depends on more than the request. */
export function* shapeOf(request: ModelRequest, headers: Headers): Steps<RequestShape | undefined> {
  const body = JSON.parse(new TextDecoder().decode(request.body)) as JsonObject;
  if (request.tools.some(({ hosted }) => hosted) || PROVIDER_STATE.some((key) => body[key])) return undefined;
  // So does the working draft of a Bedrock guardrail.
  const guardrail = objectOf(body.guardrailConfig).guardrailVersion ?? headers['x-amzn-bedrock-guardrailversion'];
  if (guardrail === 'DRAFT') return undefined;
  yield* mapInSteps(request.sites, ({ path }) => {
    const holder = path.slice(0, -1).reduce<unknown>((value, key) => (value as JsonObject | undefined)?.[key], body);
    if (typeof holder === 'object' && holder) (holder as JsonObject)[path.at(-1) as string] = '';
  });
  // Among the labels, a gateway such as LiteLLM is told which guardrails to run.
  const { guardrails } = objectOf(body.metadata);
  for (const key of LABELS) delete body[key];
  if (guardrails !== undefined) body.metadata = { guardrails };

  yield;
  const calls = request.messages.flatMap((message) => message.calls ?? []);
  const callIds = new Map(calls.map(({ id }, index) => [id, index]));
  if (callIds.size > 0) yield* numberCallIds(body, callIds);
  const kept = Object.entries(objectOf(headers))
    .filter(([name]) => !TRANSPORT_HEADER.test(name) && !isCredentialName(name))
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const sent = request.sites.map(({ text }) => text);
  yield;
  const settings = JSON.stringify([body, kept, calls.map((call) => [call.name, call.arguments])]);
  yield;
  const isSent = new Set(sent);
  return {
    // History that the provider stores is part of what the model sees.
    texts: [...sent, ...request.messages.map(({ text }) => text).filter((text) => !isSent.has(text))],
    settings,
    callIds: [...callIds.keys()],
  };
}

function* numberCallIds(body: JsonObject, numbers: ReadonlyMap<string, number>): Steps<void> {
  for (let level: object[] = [body]; level.length > 0;) {
    const next: object[] = [];
    yield* mapInSteps(level as JsonObject[], (holder) => {
      for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
        const value = holder[key];
        if (typeof value === 'object' && value) next.push(value);
        else if (typeof value === 'string' && CALL_ID.test(String(key)) && numbers.has(value))
          holder[key] = { call: numbers.get(value) };
      }
    });
    level = next;
  }
}
