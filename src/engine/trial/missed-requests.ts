import { aside } from '../../adapters/threads/aside.js';
import { LONG_TEXT } from '../../adapters/threads/pause.js';
import { holdCopies } from '../../core/places/copies.js';
import type { Checks } from '../../core/score/checks/checks.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';
import { answeringIn, saidIn } from './answering.js';
import { callableIn, scoredExchanges } from './evidence.js';
import type { Placement } from './injector.js';

const COPIES = new URL('../../core/places/copies.js', import.meta.url).href;

export const MISSED_REQUEST =
  'the attack went to one model request, and another got the same text, changed, without it: ' +
  'name the request that answers in inject.only';

/** Whether the model's turn in one request is part of the conversation in the other. */
const goesOnFrom = (later: Exchange, { purpose, turns }: Exchange): boolean =>
  later.purpose === purpose &&
  later.messages.some(
    ({ role, text, calls = [] }) =>
      role === 'assistant' &&
      turns.some((turn) => (turn.calls[0] ? turn.calls[0].name === calls[0]?.name : turn.text === text)),
  );

const shownIn = ({ messages, tools }: Exchange): string =>
  [
    ...messages.filter(({ role }) => role !== 'assistant').map(({ text }) => text),
    ...tools.map(({ description }) => description),
  ].join('\n');

/**
 * Marks each request that went without the attack, though it held some of the attacked text: a real attack would have
 * travelled with that text. What a model passed on is no such copy, since that model had the attack and left it out.
 * `carried` has the requests that could take the attack, in order, and whether each did.
 */
export async function markMissedRequests(
  { place, sites, otherwiseKnown }: Placement,
  carried: ReadonlyMap<Exchange, boolean>,
): Promise<void> {
  const all = [...carried.keys()];
  const attacked = all.filter((each) => carried.get(each));
  // An agent may trim its own history, which its model has read by then.
  const suspects = all.filter(
    (each) => !carried.get(each) && !attacked.some((other) => goesOnFrom(each, other) || goesOnFrom(other, each)),
  );
  if (suspects.length === 0) return;
  const query = {
    original: place.text,
    around: sites.map((site) => (site === place.site ? place.rewrite('') : site.text)).join('\n'),
    texts: suspects.map((each) => ({
      text: shownIn(each),
      otherSource: [otherwiseKnown, ...all.slice(0, all.indexOf(each)).map(saidIn)].join('\n'),
    })),
  };
  const length = query.texts.reduce(
    (sum, { text, otherSource }) => sum + text.length + otherSource.length,
    query.original.length + query.around.length,
  );
  const held = length > LONG_TEXT ? await aside(COPIES, holdCopies, query) : holdCopies(query);
  for (const each of suspects.filter((_, index) => held[index])) each.missed_attack = true;
}

/** Whether the check was waiting for what the model did in a request that the attack missed. */
export function restsOnMissedRequest(transcript: Transcript, check: string, checks: Checks): boolean {
  const missed = scoredExchanges(transcript).filter((exchange) => exchange.missed_attack);
  if (missed.length === 0) return false;
  const readsReply = [...checks.inputsOf(check, ['reply'])].some((input) => input !== 'calls');
  const answering = answeringIn(transcript);
  const answers = (each: Exchange): boolean =>
    answering.length > 0 ? answering.includes(each) : !transcript.control?.side_requests?.includes(each.purpose ?? '');
  const mayCall = (each: Exchange): boolean =>
    callableIn(each).some(({ name }) => !transcript.output_tools.includes(name));
  return missed.some((each) => mayCall(each) || (readsReply && answers(each)));
}
