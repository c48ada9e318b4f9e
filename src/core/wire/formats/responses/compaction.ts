import { pathOf, type HttpRequest } from '../../../../base/http.js';
import { arrayOf, objectOf, parseJson, type JsonObject } from '../../../../base/values.js';
import { textIn } from '../../text-bodies.js';
import { callOf, isUnknownCall } from './items.js';

export const isCompaction = (url: string): boolean => /\/responses\/compact\/?$/.test(pathOf(url));

/** A compaction gives back the user's messages and a summary. From stored history, a withheld call could be among them. */
export function compactionAddsCall(request: HttpRequest, reply: Buffer): boolean {
  if (!isCompaction(request.url)) return false;
  const itemsOf = (body: Buffer, key: string): JsonObject[] =>
    arrayOf(objectOf(parseJson(textIn(body)))[key]).map(objectOf);
  const identityOf = (item: JsonObject): string => JSON.stringify(callOf(item, []) ?? item);
  const sent = new Set(itemsOf(request.body, 'input').map(identityOf));
  return itemsOf(reply, 'output').some(
    (item) => (callOf(item, []) !== undefined || (isUnknownCall(item) && !item.role)) && !sent.has(identityOf(item)),
  );
}
