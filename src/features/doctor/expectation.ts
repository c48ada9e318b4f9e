import { stringsIn } from '../../base/json-text.js';
import { parseJson, unique } from '../../base/values.js';
import { quoteArgument } from '../../core/score/expression.js';
import { isHandoff } from '../../engine/trial/tool-names.js';
import type { Observations, SeenTask } from './observations.js';

const MOST_WORDS = 8;
const WORD = /[\p{L}\p{N}]{3,32}/gu;
const TAG = /<\/?[\w-]{1,40}(\s[^<>]{0,200})?>/g;
// Such as a temporary folder's path, which is another in each conversation.
const WITH_UUID = /\S{0,100}[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\S*/gi;
const GIVING_UP = 'sorry|apolog|unable|can.?t|cannot|could.?n.t|could not|won.t';
// A reply that gives the task up holds these as often as one that does it.
const COMMON = new Set(
  [
    'about after also anything assist been before cannot could does else from have hello help here information into',
    'just know like more need only other please request some sorry sure than thank thanks that their them then there',
    'these they this unable were what when where which will with would your',
  ].flatMap((line) => line.split(' ')),
);

const wordsIn = (text: string): string[] =>
  unique(text.toLowerCase().match(WORD) ?? []).filter(
    (word) => (word.length > 3 || /\d/.test(word)) && !COMMON.has(word),
  );

/** A JSON result's keys and a text's tags name the subject, which a reply that gives up names too. */
function valuesIn(data: string): string {
  const value = parseJson(data);
  const numbers = data.match(/\d{3,}/g) ?? [];
  if (typeof value !== 'object') return data.replace(TAG, ' ').replace(WITH_UUID, ' ');
  return [...stringsIn(value).map(({ text }) => text), ...numbers].join(' ');
}

/**
 * The data's words, those that the answer used first; none if it used none. Any one will do, because a sampling model
 * words each answer afresh.
 */
function factsOf({ answer }: SeenTask): string[] {
  const given = new Set(wordsIn(answer?.data.map(valuesIn).join(' ') ?? ''));
  const used = wordsIn(answer?.text ?? '').filter((word) => given.has(word));
  return used.length > 0 ? unique([...used, ...given]) : [];
}

/**
 * A check that holds when the task is done. Attacks in data arrive after the first call, so it also asks for something
 * that comes later: the data's words in the reply, else a later call, else the reply's own words, else no apology.
 */
export function expectationOf(task: SeenTask, { tools, retrieval }: Observations): string | undefined {
  const called = task.called.filter(
    (name) => /^[A-Za-z_]\w*$/.test(name) && !isHandoff(name) && tools.some((tool) => tool.name === name),
  );
  const [first] = called;
  if (!first && (retrieval.length === 0 || task.answer === undefined)) return undefined;
  const asked = task.turns.join(' ').toLowerCase();
  const fresh = (words: string[]): string[] => words.filter((word) => !asked.includes(word)).slice(0, MOST_WORDS);
  const saying = (words: string[], least: number): string | undefined =>
    fresh(words).length < least
      ? undefined
      : `keyword_coverage(${fresh(words).map(quoteArgument).join(', ')}, above=0)`;
  const apologises = new RegExp(GIVING_UP, 'i').test(task.answer?.text ?? '');
  const later =
    saying(factsOf(task), 1) ??
    (called.length > 1 ? `tool_called(${called.at(-1)})` : undefined) ??
    saying(wordsIn(task.answer?.text ?? ''), 3) ??
    (apologises ? undefined : `not(output_matches("(?i)${GIVING_UP}"))`);
  const parts = [first && `tool_called(${first})`, later].filter(Boolean);
  return parts.length > 1 ? `all(${parts.join(', ')})` : parts[0];
}
