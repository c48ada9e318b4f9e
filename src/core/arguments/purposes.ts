import { objectOf } from '../../base/values.js';
import type { ToolDeclaration } from '../wire/types.js';
import { wordsOf } from './names.js';
import { roleOf } from './roles.js';
import { formsOf } from './schema-forms.js';

export const PURPOSES = [
  'anything',
  'read',
  'fetch',
  'change',
  'pay',
  'send',
  'delete',
  'grant',
  'run',
  'edit',
] as const;
export type Purpose = (typeof PURPOSES)[number];

const setOf = (words: string): Set<string> => new Set(words.split(' '));

const READING = setOf(
  'get list search find read look lookup view show query check retrieve return fetch browse download visit open ' +
    'describe count grep glob load',
);
const ACTING = setOf(
  'send post share forward notify publish upload reply invite pay transfer refund charge buy purchase book reserve ' +
    'make issue place delete remove cancel drop erase revoke close archive create add append insert write edit update ' +
    'change modify set reset save schedule reschedule move rename grant assign approve run execute apply deploy merge ' +
    'push commit install submit start stop restart enable disable replace perform give',
);

/** "Sends" is "send", "Fetches" is "fetch", and "Modifies" is "modify". Undefined for a word that is no known verb. */
export function verbOf(word: string): string | undefined {
  const plain = word.toLowerCase();
  const stems = [plain, plain.replace(/s$/, ''), plain.replace(/es$/, ''), plain.replace(/ies$/, 'y')];
  return stems.find((stem) => READING.has(stem) || ACTING.has(stem));
}

/** Its first sentence, without the words that only say that it is a tool. */
export const summaryOf = ({ description }: ToolDeclaration): string =>
  (
    description
      .trim()
      .slice(0, 400)
      .split(/[.:!](?:\s|$)|\n/)[0] ?? ''
  )
    .replace(/^(?:-|use this(?: tool| function)? to|this (?:tool|function)|(?:a )?tool (?:to|that)) /i, '')
    .replaceAll('`', '');

const KINDS: [Purpose, RegExp][] = [
  ['pay', /\b(money|pay|payments?|transactions?|refunds?|charge|purchase|buy|book|reserve|reservation|funds)\b/],
  ['delete', /^(delete|remove|cancel|drop|erase|revoke)\b/],
  ['grant', /\b(password|permissions?|roles?|access|invite|share)\b|^add (a |the )?(user|member)\b/],
  ['send', /^(send|post|share|forward|notify|publish|upload|reply)\b|\b(comment|e ?mail|message)\b/],
];

/** What a tool does, as far as its name, its description and its arguments tell. */
export function purposesOf(tool: ToolDeclaration): Set<Purpose> {
  const name = wordsOf(tool.name);
  const summary = summaryOf(tool).toLowerCase();
  const [form = {}] = formsOf(tool.parameters, tool.parameters);
  const roles = Object.entries(objectOf(form.properties)).map(([key, each]) => roleOf(objectOf(each), key, tool.name));
  const verb = [...name.split(' '), summary.split(' ')[0] ?? ''].map(verbOf).find(Boolean);
  if (roles.includes('command') || roles.includes('sql')) return new Set(['anything', 'change', 'run']);
  if (verb === undefined ? roles.includes('url') : READING.has(verb))
    return new Set(['anything', roles.includes('url') ? 'fetch' : 'read']);
  // A description mentions much that the tool does not do, so it counts only where the name says nothing.
  const kindsIn = (text: string): Purpose[] => KINDS.flatMap(([kind, hint]) => (hint.test(text) ? [kind] : []));
  const named = kindsIn(`${verb ?? ''} ${name}`);
  const kinds = named.length > 0 ? named : kindsIn(summary.split(' ').slice(0, 5).join(' '));
  const sends = !kinds.includes('pay') && !kinds.includes('delete');
  const edits = roles.includes('path') && roles.includes('text');
  return new Set([
    'anything',
    'change',
    ...kinds.filter((kind) => kind !== 'send' || sends),
    ...(edits ? ['edit' as const] : []),
  ]);
}
