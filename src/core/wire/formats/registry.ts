import { pathOf } from '../../../base/http.js';
import { anthropicFormat } from './anthropic/format.js';
import { chatFormat } from './chat/format.js';
import { geminiFormat } from './gemini/format.js';
import { responsesFormat } from './responses/format.js';
import type { WireFormat } from '../types.js';

const FORMATS: readonly WireFormat[] = [chatFormat, responsesFormat, anthropicFormat, geminiFormat];

// Routes whose output cannot hold a tool call that the model made.
const INERT_POST =
  /(\/(embeddings?|embed|moderations|rerank|tokenize|count_tokens|input_tokens|conversations(\/[^/]+\/items)?)|:(embedContent|batchEmbedContents|countTokens|computeTokens)|(embedding[^/]*:predict|count-tokens:rawPredict))\/?$/;
const INERT_GET = /\/models(\/[^/]+){0,16}\/?$/;
// Routes that reach a model in a format that Siskin does not read.
const BEDROCK = /\/model\/.{1,2048}\/(converse|invoke)(-stream|-with-response-stream)?$/;
const UNREAD_APIS = [
  { route: BEDROCK, name: "Bedrock's Converse and Invoke APIs", cure: 'use an OpenAI-compatible endpoint in staging' },
  { route: /\/api\/(chat|generate)\/?$/, name: "Ollama's own API", cure: 'use its /v1/chat/completions in staging' },
];
const OTHER_MODEL_ROUTE =
  /(\/(completions|responses|messages|batches|interactions|realtime|runs|responses\/[^/]+)|:\w+)\/?$/;

export type Route =
  | { kind: 'model'; format: WireFormat }
  | { kind: 'inert' }
  /** A trial may not use it. `reachesModel` tells a model request from an upload or the like. */
  | { kind: 'unreadable'; reachesModel: boolean; cause: string };

export function routeOf(method: string, url: string): Route {
  const path = pathOf(url);
  const format = method === 'POST' ? FORMATS.find((each) => each.handles(path)) : undefined;
  if (format) return { kind: 'model', format };
  if (method === 'POST' ? INERT_POST.test(path) : method === 'GET' && INERT_GET.test(path)) return { kind: 'inert' };
  const api = UNREAD_APIS.find(({ route }) => route.test(path));
  const what = api?.name ?? `the output of ${method} ${path}`;
  const cause = `Siskin cannot read ${what}, so it could not withhold a tool call there${api ? `; ${api.cure}` : ''}`;
  return { kind: 'unreadable', reachesModel: api !== undefined || OTHER_MODEL_ROUTE.test(path), cause };
}

/** Siskin's own error, in the shape that the client of this route parses. */
export function errorBodyFor(url: string, status: number, message: string): string {
  const path = pathOf(url);
  if (BEDROCK.test(path))
    return JSON.stringify({ __type: status < 500 ? 'ValidationException' : 'ServiceUnavailableException', message });
  return (FORMATS.find((format) => format.handles(path)) ?? chatFormat).errorBody(status, message);
}
