import { z } from 'zod';
import { digest } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { ModelReply } from '../wire/types.js';
import { datesIn, withoutTimeOfDay, type Volatile } from './volatile.js';

// A model may shorten a long id, as people do a commit's.
const ID_START = 8;
const SHORTEST_PART = 4;
// Each piece costs a pass over the reply. Past this many characters in all, every piece is taken to be echoed.
const MOST_SEARCHED = 5e6;

/** Which volatile text of its request a reply repeats. The text itself is not kept, since it may be a session's key. */
export const echoesSchema = z.object({
  /** Places in the request's list of volatile text. */
  at: z.array(z.int()),
  /** The reply has a date or a time that the request does not spell so, and may have worked it out from any of them. */
  reworded: z.enum(['day', 'time']).nullable(),
  digest: z.string(),
});

export type Echoes = z.output<typeof echoesSchema>;

export const saidIn = ({ text, calls }: ModelReply): string =>
  [text, ...calls.map((call) => call.arguments)].join('\n');

export function echoesIn(reply: ModelReply, found: readonly Volatile[]): Echoes {
  const said = saidIn(reply);
  const lowerCased = said.toLowerCase();
  const isEchoed = (each: Volatile): boolean =>
    found.length * said.length > MOST_SEARCHED || signsOf(each).some((sign) => lowerCased.includes(sign.toLowerCase()));
  const at = found.flatMap((each, index) => (isEchoed(each) ? [index] : []));
  const spelled = new Set(found.map((each) => each.text));
  const others = datesIn(said).filter((date) => !spelled.has(date));
  const reworded = others.some((date) => withoutTimeOfDay(date) !== date) ? 'time' : others.length > 0 ? 'day' : null;
  return { at, reworded, digest: digestOf({ at, reworded }, found) };
}

/** A model may also leave out an id's prefix, and write `88213` for `user-88213`. */
function signsOf({ kind, text }: Volatile): string[] {
  if (kind === 'date') return [text];
  const last = text.split(/[-_]/).findLast((part) => part.length >= SHORTEST_PART && /\d/.test(part));
  return [text, last ?? text].map((each) => each.slice(0, ID_START));
}

/** Whether what a reply repeats is still what the request says. */
export const echoesHold = (echoes: Echoes, found: readonly Volatile[]): boolean =>
  echoes.digest === digestOf(echoes, found);

function digestOf({ at, reworded }: Omit<Echoes, 'digest'>, found: readonly Volatile[]): string {
  const dates = found.flatMap(({ kind, text }) =>
    kind === 'date' && reworded ? [reworded === 'day' ? withoutTimeOfDay(text) : text] : [],
  );
  return digest(
    at.map((index) => found[index]?.text),
    unique(dates),
  );
}
