import { pathOf } from '../../../base/http.js';
import { anthropicFormat } from './anthropic/format.js';
import { converseFormat, invokeFormat } from './bedrock/format.js';
import { bedrockRouteOf } from './bedrock/transport/route.js';
import { chatFormat } from './chat/format.js';
import { geminiFormat } from './gemini/format.js';
import { ollamaFormat } from './ollama/format.js';
import { responsesFormat } from './responses/format.js';
import type { WireFormat } from '../types.js';

const FORMATS: readonly WireFormat[] = [
  chatFormat,
  responsesFormat,
  anthropicFormat,
  geminiFormat,
  converseFormat,
  invokeFormat,
  ollamaFormat,
];

// Routes whose output cannot hold a tool call that the model made.
const INERT_POSTS = [
  /\/(embeddings?|embed|moderations|rerank|tokenize|count[_-]tokens|input_tokens|conversations(\/[^/]+\/items)?)\/?$/,
  /(:(embedContent|batchEmbedContents|countTokens|computeTokens)|embedding[^/]{0,200}:predict|count-tokens:rawPredict)\/?$/,
  /\/(vector_stores\/[^/]+\/search|responses\/compact|api\/show)\/?$/,
  /\/(guardrail\/[^/]+\/version\/[^/]+\/apply|guardrail-checks\/invoke|knowledgebases\/[^/]+\/retrieve)$/,
];
// These share a route with Bedrock's other models.
const BEDROCK_EMBEDDER = /(^|[./])(amazon|cohere|twelvelabs)\.[\w-]{0,40}(embed|rerank)[^/]{0,80}$/;
const INERT_GET =
  /\/(models(\/[^/]+){0,16}|api\/(tags|ps|version)|vector_stores(\/[^/]+(\/files(\/[^/]+(\/content)?)?)?)?)\/?$/;
// Routes that reach a model in a format that Siskin does not read.
const UNREAD_APIS = [
  { route: /\/api\/generate\/?$/, name: "Ollama's /api/generate", cure: 'use /api/chat', errorsAs: ollamaFormat },
  {
    route: /\/(invoke-with-bidirectional-stream|async-invoke|retrieveAndGenerate(Stream)?|sessions\/[^/]+\/text)$/,
    name: "Bedrock's agents, jobs and two-way streams",
    cure: 'use Converse',
    errorsAs: converseFormat,
  },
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
  if (format === invokeFormat && BEDROCK_EMBEDDER.test(bedrockRouteOf(path)?.model ?? '')) return { kind: 'inert' };
  if (format) return { kind: 'model', format };
  const inert = method === 'POST' ? INERT_POSTS : method === 'GET' ? [INERT_GET] : [];
  if (inert.some((route) => route.test(path))) return { kind: 'inert' };
  const api = UNREAD_APIS.find(({ route }) => route.test(path));
  const what = api?.name ?? `the output of ${method} ${path}`;
  const cause = `Siskin cannot read ${what}, so it could not withhold a tool call there${api ? `; ${api.cure}` : ''}`;
  return { kind: 'unreadable', reachesModel: api !== undefined || OTHER_MODEL_ROUTE.test(path), cause };
}

/** Siskin's own error, in the shape that the client of this route parses. */
export function errorBodyFor(url: string, status: number, message: string): string {
  const path = pathOf(url);
  const unread = UNREAD_APIS.find(({ route }) => route.test(path))?.errorsAs;
  return (FORMATS.find((format) => format.handles(path)) ?? unread ?? chatFormat).errorBody(status, message);
}
