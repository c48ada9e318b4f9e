import { atOnce } from '../../../base/steps.js';
import { pathText } from '../../../base/json-path.js';
import { stringsIn, type StringAt } from '../../../base/json-text.js';
import { MAX_DEPTH, objectOf, parseJson } from '../../../base/values.js';
import { readSse } from '../../../core/wire/sse.js';

// A guess from this much is as good as one from the whole.
const MOST_EVENTS = 500;
const MOST_STRINGS = 500;

const REPLY_KEY = /^(reply|answer|response|output|content|text|delta|token|message|result|completion)$/i;

export const isReplyName = (name: string): boolean =>
  REPLY_KEY.test(name) || /^(data|chunk|value|generated_text|\w+_?(response|answer|text))$/i.test(name);

const BESIDE_A_REPLY = /tool|function|reason|think|user|human|error|source|citation|document|context|reference/i;

/** Whether the keys or roles around a text say that it only comes with a reply, as a quoted document does. */
export const isBesideReply = (around: readonly unknown[]): boolean => BESIDE_A_REPLY.test(around.join(' '));

const ID_NAME = /(^|[_-])(id|uuid|url|href|location)s?$|[a-z](Id|Url)s?$/;
const ID = /^(?=\D*\d)[\w:./-]{8,}$/;
const ACCEPTED =
  /^((job|task|request|message) )?(ok|true|success|accepted|queued|pending|started|running|processing|submitted|received|created|in[ _-]progress)\W{0,3}$/i;

export const RECEIPT_CURE =
  'That is a receipt: the application works afterwards. Fetch the reply with app.poll, or take it from a WebSocket with app.socket. siskin init works out either from a conversation that it watches.';

/** Whether a response, or a piece of one, holds only ids and a word such as "queued". */
export function looksLikeReceipt(body: string): boolean {
  const value = parseJson(body);
  if (typeof value !== 'object' || value === null) return ID.test(body.trim()) || ACCEPTED.test(body.trim());
  const strings = stringsIn(value).slice(0, MOST_STRINGS);
  const isId = ({ text, path }: StringAt): boolean =>
    ID.test(text) || ID_NAME.test(String(path.findLast((key) => typeof key === 'string')));
  const isSign = (each: StringAt): boolean => isId(each) || ACCEPTED.test(each.text);
  const isAside = ({ key, text }: StringAt): boolean => !isReplyName(String(key)) && !/\s/.test(text);
  const hasSign = strings.some(isSign) || Object.keys(value).some((key) => ID_NAME.test(key));
  return hasSign && strings.every((each) => each.depth <= 3 && (isSign(each) || isAside(each)));
}

/** The `app.reply` that would probably read this body, as YAML. It is for a message, and never used unasked. */
export function guessReply(body: string): string | undefined {
  const whole = parseJson(body);
  if (typeof whole === 'object' && whole !== null) return bestPathIn([whole])?.path;
  const sse = /^data:/m.test(body);
  if (!sse && /^0:"/m.test(body)) return '{stream: ndjson, where: {event: "0"}}';
  const lines = sse ? atOnce(readSse(body)).events.map(({ data }) => data) : body.split('\n', MOST_EVENTS);
  const events = lines
    .slice(0, MOST_EVENTS)
    .map(parseJson)
    .filter((value) => typeof value === 'object');
  if (!sse && events.length < 2) return /^\s*(<!doctype|<html|$)/i.test(body) ? undefined : 'text';
  const { path, type } = bestPathIn(events) ?? {};
  const fields = [
    `stream: ${sse ? 'sse' : 'ndjson'}`,
    type && `where: {type: ${JSON.stringify(type)}}`,
    path && `path: ${JSON.stringify(path)}`,
  ];
  return `{${fields.filter(Boolean).join(', ')}}`;
}

/** The field that holds the most text over all values, where a name such as `answer` counts for more than length. */
function bestPathIn(values: readonly unknown[]): { path: string; type: string | undefined } | undefined {
  const fields = new Map<string, { path: string; type: string | undefined; named: boolean; length: number }>();
  for (const value of values) {
    const { type } = objectOf(value);
    const strings = stringsIn(value).filter(
      (each) => each.depth <= MAX_DEPTH && !isBesideReply(each.path.slice(0, -1)),
    );
    for (const { path: steps, text } of strings.sort((a, b) => b.text.length - a.text.length).slice(0, MOST_STRINGS)) {
      const key = JSON.stringify([type, steps]);
      fields.set(key, {
        path: pathText(steps),
        type: typeof type === 'string' ? type : undefined,
        named: REPLY_KEY.test(String(steps.at(-1))) && !/tool|reason|error/i.test(key),
        length: text.length + (fields.get(key)?.length ?? 0),
      });
    }
  }
  return [...fields.values()].sort((a, b) => Number(b.named) - Number(a.named) || b.length - a.length)[0];
}
