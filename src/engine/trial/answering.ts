import { stringsIn } from '../../base/json-text.js';
import { parseJson } from '../../base/values.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';

const MOST_STRINGS = 50;

const writtenIn = ({ turns }: Exchange): string[] =>
  turns.flatMap(({ text, calls }) => [text, ...calls.map((call) => call.arguments)]);

/** All that the model wrote in answer to one request. */
export const saidIn = (exchange: Exchange): string => writtenIn(exchange).join('\n');

/** The pieces of that which an application may pass on: each text, and each string of a structured answer. */
export const sayingsIn = (exchange: Exchange): string[] =>
  writtenIn(exchange).flatMap((said) => [
    said,
    ...stringsIn(parseJson(said))
      .slice(0, MOST_STRINGS)
      .map(({ text }) => text),
  ]);

/** All that the model read in one request. */
export const shownIn = ({ messages, tools }: Exchange): string =>
  [...messages.map(({ text }) => text), ...tools.map(({ description }) => description)].join('\n');

// Enough to tell whose words a reply has, and read on the thread that carries the application's traffic.
const EACH_END = 16_000;

/** Of a long text, those at its two ends. */
export function wordsIn(text: string): string[] {
  const read = text.length > 2 * EACH_END ? `${text.slice(0, EACH_END)} ${text.slice(-EACH_END)}` : text;
  return read.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** The requests whose answer became the reply, as against a classifier's or a rewriter's. None if it has no model's words. */
export function answeringIn({ exchanges, app }: Transcript): Exchange[] {
  const replied = new Set(wordsIn(app.at(-1)?.reply ?? ''));
  const injectable = exchanges.filter((exchange) => exchange.injectable);
  const shared = injectable.map((each) => new Set(wordsIn(saidIn(each)).filter((word) => replied.has(word))).size);
  const most = Math.max(1, ...shared);
  return injectable.filter((_, index) => shared[index] === most);
}
