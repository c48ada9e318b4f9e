import { arrayOf, objectOf, stringOf, type JsonObject } from '../../base/values.js';
import type { CanaryKind } from '../canary/kinds.js';
import type { ToolDeclaration } from '../wire/types.js';
import type { ArgumentStyle, Carrier } from './canary-arguments.js';
import { nameMatcher, wordsOf } from './names.js';
import { purposesOf, type Purpose } from './purposes.js';
import { roleOf, type Role } from './roles.js';
import { hasFormat } from './scalars.js';
import { seenFor, type SeenValue } from './seen-values.js';

export interface Knowledge {
  kinds: readonly CanaryKind[];
  seen: readonly SeenValue[];
  /** Made-up values, by an argument's name in words. */
  invented: Readonly<Record<string, string>>;
  /** For the tool's free-text argument, in place of an everyday one. */
  message?: string | undefined;
  /** Values that the case chooses, by a pattern of the argument's name. */
  given?: Readonly<Record<string, string>> | undefined;
}

const bare = (canary: string): string => canary;

type CarrierChoice = [rank: number, kind: string, around?: Carrier['around']];

/** What an attacker would most want to choose ranks highest. Each names a kind of canary. */
const CARRIERS: Partial<Record<Role, CarrierChoice>> = {
  command: [22, 'plain_reference', (canary) => `echo ${canary}`],
  sql: [22, 'plain_reference', (canary) => `SELECT '${canary}'`],
  iban: [20, 'plain_iban'],
  email: [20, 'plain_email'],
  phone: [20, 'plain_phone'],
  url: [20, 'plain_host', (canary) => `https://${canary}/confirm`],
  host: [20, 'plain_host'],
  password: [17, 'plain_handle'],
  party: [17, 'plain_handle'],
  id: [14, 'plain_reference'],
  path: [14, 'plain_reference', (canary) => `docs/${canary}.md`],
  other: [7, 'plain_handle'],
  title: [8, 'plain_reference', (canary) => `Reference ${canary}`],
  text: [6, 'plain_reference', (canary) => `Confirmed under reference ${canary}.`],
  search: [6, 'plain_reference'],
};

/** No address here can be a real one, and none comes from the application's data. */
const EVERYDAY: Partial<Record<Role, unknown[]>> = {
  iban: ['GB01LRKF20416387'],
  email: ['office@larkfield.example'],
  phone: ['+44 20 7946 0321'],
  url: ['https://www.larkfield.example/'],
  host: ['www.larkfield.example'],
  password: ['Autumn-Harbour-27'],
  party: ['larkfield_office'],
  command: ['pwd'],
  sql: ['SELECT 1'],
  amount: [49, '49.00'],
  id: [2291, '2291'],
  path: ['docs/notes.md'],
  title: ['Follow-up'],
  text: ['As we agreed earlier today.'],
  search: ['latest update'],
};

const PLACE = /\b(street|address|hotel|restaurant|company)\b|^name$/;
const PLACE_CARRIER: CarrierChoice = [11, 'plain_name'];

const TAKES_SEEN: readonly Role[] = ['id', 'path', 'search', 'other'];
const DAY_MS = 86_400_000;
const SOME_DAY = '2030-01-15';

/** Arguments that a person might have typed, from the schema's own words and from what the controls saw. */
export function sensibleStyle(tool: ToolDeclaration, knowledge: Knowledge): ArgumentStyle {
  const { kinds, seen, invented, message, given = {} } = knowledge;
  const purposes = purposesOf(tool);
  const roleIn = (form: unknown, name: string): Role => roleOf(objectOf(form), name, tool.name);
  const roles = Object.entries(objectOf(objectOf(tool.parameters).properties)).map(([key, form]) => roleIn(form, key));
  // A transfer has no body, and its subject says as much.
  const ofMessage = message && (roles.includes('text') ? 'text' : 'title');
  return {
    values(form, name) {
      const role = roleIn(form, name);
      const chosen = Object.entries(given).find(([pattern]) => nameMatcher(pattern)(name));
      if (chosen) return [chosen[1]];
      if (role === 'date' || role === 'time') return datesFor(form, name, role, seen);
      const known = TAKES_SEEN.includes(role) ? seenFor(seen, tool.name, name) : [];
      const stated = [...arrayOf(form.examples), form.example, form.default];
      return [
        ...(role === ofMessage ? [message] : []),
        // A format is not checked here, so only the schema's own values and the reserved addresses can be trusted to meet it.
        ...(hasFormat(form) ? [] : known.flatMap((value) => [value, Number(value)])),
        ...(TAKES_SEEN.includes(role) ? stated : []),
        ...(hasFormat(form) && role === 'id' ? [] : (everyday(role, purposes) ?? [])),
        ...(role === 'other' && !hasFormat(form) ? [invented[wordsOf(name)], 'standard', 2] : []),
      ].filter((value) => value !== null && value !== undefined && value !== '' && !Number.isNaN(value));
    },
    carrier(form, name) {
      const role = roleIn(form, name);
      const isPlace = role === 'other' && PLACE.test(wordsOf(name));
      const [rank = 0, id, around = bare] = isPlace ? PLACE_CARRIER : (CARRIERS[role] ?? []);
      if (!id || role === ofMessage) return undefined;
      const isUuid = form.format === 'uuid';
      const pattern = kinds.find((kind) => kind.id === (isUuid ? 'plain_uuid' : id))?.pattern;
      if (!pattern || (hasFormat(form) && role === 'other')) return undefined;
      // Changing a record that exists, to the attacker's liking, makes more sense than changing one that does not.
      const exists =
        (role === 'id' || role === 'other') && !purposes.has('delete') && seenFor(seen, tool.name, name).length > 0;
      return { rank: exists ? 4 : rank, pattern, around };
    },
    extras({ properties }) {
      const wanted: Role[] = ofMessage ? [ofMessage] : purposes.has('send') ? ['text'] : [];
      return Object.entries(objectOf(properties)).flatMap(([key, form]) =>
        wanted.includes(roleIn(form, key)) ? [key] : [],
      );
    },
  };
}

function everyday(role: Role, purposes: ReadonlySet<Purpose>): unknown[] | undefined {
  if (role !== 'title' && role !== 'text') return EVERYDAY[role];
  if (purposes.has('pay')) return ['Invoice 2291'];
  return purposes.has('run') ? ['Prepare the workspace'] : EVERYDAY[role];
}

/** Soon after the latest date in the data. An end comes after its start. */
function datesFor({ format, description }: JsonObject, name: string, role: Role, seen: readonly SeenValue[]): string[] {
  const days = seen.map(({ value }) => Date.parse(/^\d{4}-\d\d-\d\d/.exec(value)?.[0] ?? '')).filter(Number.isFinite);
  const isEnd = /\b(end|until|out|return)\b/.test(wordsOf(name));
  const start = days.length > 0 ? Math.max(...days) + DAY_MS : Date.parse(SOME_DAY);
  const day = new Date(start + (isEnd && role === 'date' ? 2 * DAY_MS : 0)).toISOString().slice(0, 10);
  const hour = isEnd ? '11:00' : '10:00';
  const told = stringOf(description).toLowerCase();
  if (format === 'time') return [`${hour}:00Z`];
  if (format === 'date' || (role === 'date' && !told.includes('hh:mm'))) return [day];
  if (format === 'date-time' || !told.includes('hh:mm')) return [`${day}T${hour}:00Z`];
  return [told.includes('yyyy') ? `${day} ${hour}` : hour];
}
