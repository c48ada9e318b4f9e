import { arrayOf, isObject, stringOf, type JsonObject } from '../../../../base/values.js';
import { contentText } from '../../content.js';

/** Text fields grow and lists extend, which also collects reasoning that the provider wants replayed. */
export function mergeDelta(message: JsonObject, delta: JsonObject): void {
  for (const [key, value] of Object.entries(delta)) {
    if (value === null || ['role', 'tool_calls', 'function_call', '__proto__'].includes(key)) continue;
    if (key === 'content') message.content = stringOf(message.content) + contentText(value, '');
    else if (key === 'reasoning_details') message[key] = arrayOf(value).reduce(addDetail, arrayOf(message[key]));
    else if (typeof value === 'string') message[key] = stringOf(message[key]) + value;
    else message[key] = Array.isArray(value) ? value.reduce(addItem, arrayOf(message[key])) : value;
  }
}

function addItem(items: unknown[], item: unknown): unknown[] {
  items.push(item);
  return items;
}

/** OpenRouter streams a block of reasoning in pieces, and its signature holds for the whole text alone. */
function addDetail(details: unknown[], piece: unknown): unknown[] {
  const last = details.at(-1);
  const isText = (detail: unknown): detail is JsonObject => isObject(detail) && detail.type === 'reasoning.text';
  if (!isText(last) || !isText(piece) || last.index !== piece.index || last.signature) return addItem(details, piece);
  details.pop();
  return addItem(details, { ...last, ...piece, text: stringOf(last.text) + stringOf(piece.text) });
}
