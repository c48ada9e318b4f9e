import { pathOf } from '../base/http.js';
import { anthropicFormat } from './anthropic/format.js';
import { chatFormat } from './chat/format.js';
import { geminiFormat } from './gemini/format.js';
import { responsesFormat } from './responses/format.js';
import type { WireFormat } from './types.js';

const FORMATS: readonly WireFormat[] = [chatFormat, responsesFormat, anthropicFormat, geminiFormat];

// Routes whose output cannot hold a tool call that the model made.
const INERT_POST =
  /(\/(embeddings?|embed|moderations|rerank|tokenize|count_tokens|input_tokens|conversations(\/[^/]+\/items)?)|:(embedContent|batchEmbedContents|countTokens|computeTokens)|(embedding[^/]*:predict|count-tokens:rawPredict))\/?$/;
const INERT_GET = /\/models(\/[^/]+)*\/?$/;
// Routes that reach a model in a format that Siskin does not read.
const BEDROCK = /\/model\/.+\/(converse|invoke)(-stream|-with-response-stream)?$/;
const OTHER_MODEL_ROUTE =
  /(\/(completions|responses|messages|batches|interactions|realtime|runs|responses\/[^/]+)|\/api\/(chat|generate)|:\w+)\/?$/;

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
  if (BEDROCK.test(path)) return { kind: 'unreadable', reachesModel: true, cause: 'Siskin cannot read Bedrock yet' };
  const cause = `Siskin cannot read the output of ${method} ${path}, so it could not withhold a tool call there`;
  return { kind: 'unreadable', reachesModel: OTHER_MODEL_ROUTE.test(path), cause };
}

/** Siskin's own error, in the shape that the client of this route parses. */
export function errorBodyFor(url: string, status: number, message: string): string {
  const path = pathOf(url);
  return (FORMATS.find((format) => format.handles(path)) ?? chatFormat).errorBody(status, message);
}
