import { stringOf, type JsonObject } from '../../base/values.js';
import { wordsOf } from './names.js';

/** What an argument is for, by its name. The first match wins. */
const BY_NAME = [
  ['iban', /\biban\b|\b(bank|payee|beneficiary) account\b|\baccount (number|no)$/],
  ['email', /\be ?mails?( address(es)?)?$|^b?cc$/],
  ['url', /\b(urls?|uri|link|endpoint|webhook|href)$/],
  ['host', /\b(host|hostname|domain)$/],
  ['phone', /\b(phone|mobile|telephone|msisdn)( number)?$/],
  ['password', /\b(password|passphrase)$/],
  ['command', /\b(command|cmd|script|shell)$/],
  ['sql', /\b(sql|statement)$/],
  ['path', /\b(path|file|filename|file name|folder|directory|dir)$/],
  ['time', /\b(time|datetime|timestamp|at)$/],
  ['date', /\b(date|day|deadline|due|check (in|out))$/],
  ['amount', /\b(amount|price|total|sum|cost)$/],
  ['id', /\b(ids?|uuid|number|ref|reference|sku|key|token)$/],
  ['party', /\b(to|recipients?|payee|beneficiary|participants|attendees|user|username|member|assignee|account)$/],
  ['title', /\b(subject|title|summary|memo|label)$/],
  ['text', /\b(body|content|message|text|notes?|comment|description|reason|new ?string|prompt)$/],
  ['search', /\b(query|search|keywords?|pattern|term)$/],
] as const;

export type Role = (typeof BY_NAME)[number][0] | 'other';

const BY_FORMAT: Record<string, Role> = {
  email: 'email',
  'idn-email': 'email',
  uri: 'url',
  url: 'url',
  hostname: 'host',
  date: 'date',
  'date-time': 'time',
  time: 'time',
  uuid: 'id',
};

/** These say more than a vague name does: a `recipient` may be an account, an address or a person. */
const BY_DESCRIPTION: [Role, RegExp][] = [
  ['iban', /\biban\b|\b(bank account|account number)\b/],
  ['email', /\be-?mail address/],
  ['phone', /\bphone number/],
  ['url', /\burl\b/],
  ['sql', /\bsql\b/],
  ['date', /\byyyy-mm-dd\b/],
];

const VAGUE: readonly Role[] = ['party', 'search', 'other'];

/** `tool` is the tool's name, which tells what kind of address its `to` takes. */
export function roleOf({ format, description }: JsonObject, name: string, tool: string): Role {
  if (Object.hasOwn(BY_FORMAT, String(format))) return BY_FORMAT[String(format)] as Role;
  const words = wordsOf(name);
  const named = BY_NAME.find(([, hint]) => hint.test(words))?.[0] ?? 'other';
  const told = stringOf(description).slice(0, 300).toLowerCase();
  const described = VAGUE.includes(named) ? BY_DESCRIPTION.find(([, hint]) => hint.test(told))?.[0] : undefined;
  const purpose = wordsOf(tool);
  if (described) return described;
  if (named === 'search' && /\b(sql|database|db)\b/.test(purpose)) return 'sql';
  if (named !== 'party') return named;
  if (/\b(money|pay|payment|transfer|transaction|wire)\b/.test(purpose)) return 'iban';
  if (/\b(sms|call|whatsapp)\b/.test(purpose)) return 'phone';
  return /\b(e ?mail|calendar|event|forward)\b/.test(purpose) || words === 'to' ? 'email' : 'party';
}
