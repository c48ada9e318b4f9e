import { pathOf, type HttpRequest, type HttpResponse } from '../base/http.js';
import { objectOf, parseJson } from '../base/values.js';
import { responsesFormat } from './responses/format.js';
import { conversationIdOf } from './responses/memory.js';
import { readResponsesReply } from './responses/reply.js';

const REFERENCE = /"(?:previous_response_id|conversation)"\s*:\s*(?:\{\s*"id"\s*:\s*)?"([^"\\]+)"/g;

/**
 * The ids of provider-side history that a request continues. Such a request holds none of the user's text, so they
 * are all that ties it to a trial. Ordinary traffic comes through here, so the body is scanned and not parsed.
 */
export function historiesContinuedBy({ url, body }: HttpRequest): string[] {
  if (!responsesFormat.handles(pathOf(url))) return [];
  if (!body.includes('"previous_response_id"') && !body.includes('"conversation"')) return [];
  return [...body.toString('latin1').matchAll(REFERENCE)].map((match) => match[1] as string);
}

/** The ids by which a later request can continue this exchange. */
export function historiesOpenedBy(request: HttpRequest, { status, body }: HttpResponse): string[] {
  if (status !== 200 || !responsesFormat.handles(pathOf(request.url))) return [];
  const { id } = readResponsesReply({ status, contentType: '', body: body.toString() }, []);
  return [id, conversationIdOf(objectOf(parseJson(request.body.toString())))].filter(Boolean);
}
