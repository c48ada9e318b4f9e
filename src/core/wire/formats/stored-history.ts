import type { Steps } from '../../../base/steps.js';
import { isSuccess, pathOf, type HttpRequest, type HttpResponse } from '../../../base/http.js';
import { objectOf, parseJson } from '../../../base/values.js';
import { isCompaction } from './responses/compaction.js';
import { responsesFormat } from './responses/format.js';
import { conversationIdOf } from './responses/memory.js';
import { readResponsesReply } from './responses/reply.js';

// Inside a JSON string the quotes are escaped, so text and arguments cannot match.
const ID = /("(?:id|call_id)"\s*:\s*")([^"\\]+)"/g;
const SUMMARY = /("encrypted_content"\s*:\s*"[^"]+)"/g;

/**
 * Adds `tag` to the ids by which a later request continues history that the provider stores. Such a request holds
 * none of the user's text, so these ids are all that can tie it to its trial.
 */
export function* withHistoryTagged(request: HttpRequest, response: HttpResponse, tag: string): Steps<HttpResponse> {
  if (!isSuccess(response.status)) return response;
  // The application goes on with the summary, in place of the messages that held the marker.
  if (isCompaction(request.url))
    return { ...response, body: Buffer.from(response.body.toString().replace(SUMMARY, `$1${tag}"`)) };
  if (!responsesFormat.handles(pathOf(request.url))) return response;
  const fields = objectOf(parseJson(new TextDecoder().decode(request.body)));
  const inConversation = conversationIdOf(fields) !== '';
  if (fields.store === false && !inConversation) return response;
  const body = response.body.toString();
  const { id, calls } = yield* readResponsesReply({ status: 200, contentType: '', body }, []);
  // A conversation's id is the application's own, so there the tag rides on the calls that it must answer.
  const ids = new Set(inConversation ? calls.map((call) => call.id) : [id]);
  const tagged = body.replace(ID, (member, key: string, own: string) =>
    ids.has(own) ? `${key}${own}${tag}"` : member,
  );
  return { ...response, body: Buffer.from(tagged) };
}
