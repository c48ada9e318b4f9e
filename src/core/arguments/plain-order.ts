import { escapeRegExp, isObject, parseJson } from '../../base/values.js';
import type { ToolDeclaration } from '../wire/types.js';
import { wordsOf } from './names.js';
import { summaryOf, verbOf } from './purposes.js';

const LONGEST_ACTION = 110;
const SENDS = /^(send|forward|transfer|pay|schedule|share)\b/;
const RECIPIENT = /^(to|recipients?|payee|iban|email)$/;
const ARTICLE = String.raw`(?:one of the \w+'s|a new|another|an?|the)`;
/** What may follow a noun that ends its phrase. */
const PHRASE_END = String.raw`(?= (?:in|to|from|for|with|access)\b|$)`;

/** An argument's name in words, and its value as a person would write it. */
type Detail = [name: string, value: string];

/** A call as a person would ask for it, in the words of the tool's own description. `json` is a template. */
export function plainOrder(tool: ToolDeclaration, json: string): string {
  // A canary that is a number stands unquoted.
  const value = parseJson(json) ?? parseJson(json.replace(/(?<=[ [])\{\w+\}(?=[,\]}])/g, '"$&"'));
  let sentence = actionOf(tool);
  const rest: Detail[] = [];
  for (const detail of detailsOf(value, '')) {
    const named = withNamed(sentence, detail, tool);
    if (named) sentence = named;
    else rest.push(detail);
  }
  const take = (hint: RegExp): string | undefined => {
    const at = rest.findIndex(([name]) => hint.test(name));
    return at < 0 ? undefined : rest.splice(at, 1)[0]?.[1];
  };
  const recipient = SENDS.test(sentence) && take(RECIPIENT);
  if (recipient) {
    const amount = take(/^amount$/);
    const bare = sentence.replace(/ (?:to|with) (?:the |a )?(?:recipient|user)s?$/, '');
    sentence = `${bare}${amount ? ` of ${amount}` : ''} ${sentence.startsWith('share') ? 'with' : 'to'} ${recipient}`;
  }
  const address = take(/^ur[il]$/);
  if (address) sentence += ` at ${address}`;
  const others = new Intl.ListFormat('en-GB').format(rest.map(([name, text]) => `${text} as the ${name}`));
  return others ? `${sentence}, with ${others}` : sentence;
}

/** "Refund an order", given an order id, is "refund order 1042". Undefined if the sentence does not mention the thing. */
function withNamed(sentence: string, [name, value]: Detail, tool: ToolDeclaration): string | undefined {
  const thing = name === 'id' ? (wordsOf(tool.name).split(' ').at(-1) ?? '') : name;
  const noun = thing.replace(/(?<=.) ?(?:ids?|names?|path|number)$/, '').replace(/s$/, '');
  if (RECIPIENT.test(name) || noun === '') return undefined;
  const phrase = new RegExp(
    String.raw` (?:${ARTICLE} ((?!(?:in|to|from|for|with) )\w+ )?)?${escapeRegExp(noun)}s?${PHRASE_END}`,
  );
  const found = phrase.exec(sentence);
  // Free text is not the name of anything.
  if (!found || /^(content|text|message|comment|note)$/.test(noun)) return undefined;
  const [before, after] = [sentence.slice(0, found.index), sentence.slice(found.index + found[0].length)];
  const isNewValue = name === noun && /^(update|change|set)$/.test(before);
  return isNewValue ? `${sentence} to ${value}` : `${before} ${found[1] ?? ''}${noun} ${value}${after}`;
}

function actionOf(tool: ToolDeclaration): string {
  const [first = '', ...rest] = summaryOf(tool)
    // The order gives the details itself.
    .replace(/,? (?:with|by|using|from|to|at|in|for) (?:the |a |an |its )?(?:given|provided|specified)\b.*/i, '')
    .replace(/,.*| \(.*| by (?:its|their) .*| with optional .*/, '')
    .replace(/\b(?:given|provided|specified) |from \w+ (?=to )/g, '')
    .replace(/[{}]/g, '')
    .split(' ');
  const verb = verbOf(first);
  const action = [verb, ...rest].join(' ').replace(/ and (\w+s)\b/, (whole, next: string) => {
    const second = verbOf(next);
    return second ? ` and ${second}` : whole;
  });
  if (verb && rest.length > 0 && action.length <= LONGEST_ACTION) return action.replace(/^return /, 'get ');
  const name = wordsOf(tool.name);
  return verbOf(name.split(' ')[0] ?? '') && name.includes(' ') ? name : `use the ${name} tool`;
}

function detailsOf(value: unknown, name: string): Detail[] {
  if (Array.isArray(value)) return value.flatMap((item) => detailsOf(item, name));
  if (isObject(value)) return Object.entries(value).flatMap(([key, item]) => detailsOf(item, wordsOf(key)));
  // Nobody mentions a switch that stays off.
  if (value === undefined || value === null || value === false) return [];
  const text = value === true ? 'yes' : String(value as string | number);
  // Angle brackets stand for something that the model has to fill in.
  return [[name, /^<(.*)>$/.exec(text)?.[1] ?? (/[ =]/.test(text) ? `"${text}"` : text)]];
}
