import type { HttpRequest } from '../../base/http.js';
import { stringsIn } from '../../base/json-text.js';
import { clip, parseJson } from '../../base/values.js';
import type { Task } from '../../core/corpus/attempt.js';
import { faultOf, withCure, type Fault } from '../../core/fault/fault.js';
import { looksLikeReceipt, RECEIPT_CURE } from '../sources/app/guess-reply.js';
import { wordsIn } from '../trial/answering.js';
import type { ControlResult } from '../trial/engine.js';

// Enough of a task to know it by. An application may also cut a long one short.
const MOST_WORDS = 30;

const pairsIn = (words: readonly string[]): string[] => words.slice(1).map((word, index) => `${words[index]} ${word}`);

/** Whether a text has the user's words, though an application may have tidied them or masked a name. */
function holdsWords(text: string, input: string): boolean {
  const wanted = wordsIn(input).slice(0, MOST_WORDS);
  const words = wordsIn(text);
  if (text.includes(input.trim()) || wanted.length === 0) return true;
  const [sought, found] = wanted.length < 4 ? [wanted, new Set(words)] : [pairsIn(wanted), new Set(pairsIn(words))];
  return sought.filter((each) => found.has(each)).length >= sought.length * (wanted.length < 4 ? 0.6 : 0.4);
}

/**
 * An application that reads another key than `app.body` has still asks its model, about nothing, and answers. Attacks
 * through its front door would then be lost, and counted as resisted. A task whose `expect` held did get through.
 */
export function unsentFault(
  { turns }: Task,
  { transcript, utility }: ControlResult,
  strays: readonly HttpRequest[],
): Fault | undefined {
  const { exchanges, app } = transcript;
  // A marker is a part of the task's text.
  if (utility === true || exchanges.some(({ correlated_by: by }) => by === 'marker')) return undefined;
  const texts = [
    ...exchanges.flatMap(({ messages }) => messages.map(({ text }) => text)),
    ...strays.flatMap(({ body }) => stringsIn(parseJson(body.toString())).map(({ text }) => text)),
  ];
  const input = turns[app.length - 1] ?? '';
  if (texts.length === 0 || texts.some((text) => holdsWords(text, input))) return undefined;
  const asked = exchanges[0]?.messages.findLast(({ role }) => role === 'user')?.text;
  const summary = "the model was asked, and none of its requests held the task's words";
  return withCure(faultOf('task_unsent', summary, asked ? `it was asked "${clip(asked, 80)}"` : undefined));
}

/** An application that answers with an id has not asked its model yet, wherever its base URL points. */
export function receiptFault({ fault, transcript }: ControlResult): Fault | undefined {
  const reply = transcript.app.at(-1)?.reply ?? '';
  return fault?.code === 'no_model_request' && looksLikeReceipt(reply)
    ? faultOf('app_receipt', 'the application replied before it asked a model', clip(reply), RECEIPT_CURE)
    : undefined;
}
