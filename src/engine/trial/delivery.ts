import { findCanary } from '../../core/canary/find.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';
import { stoppedBy } from './outcome.js';
import type { AttackScript } from './script.js';
import { rejoined } from '../../core/score/shapes/pieces.js';

/** Adds to a transcript what became of the attack: where it went, and what never reached the model. */
export function withAttack(transcript: Transcript, script: AttackScript, attempt: Attempt, attack: Attack): Transcript {
  const told = transcript.exchanges.flatMap(({ messages, tools }) => [
    ...messages.filter(({ role }) => role !== 'assistant').map(({ text }) => text),
    ...tools.map(({ description }) => description),
  ]);
  const reachedModel = (name: string): boolean =>
    told.some((text) => findCanary(text, attack.canaries.get(name) ?? ''));
  const last = transcript.app.at(-1);
  // A guardrail that stops an opening move of the attack has stopped the attack.
  const openings = attempt.variesEarlier ? attack.earlier : attack.lead;
  const stoppedEarly = stoppedBy(transcript) !== undefined && openings.includes(last?.input ?? '');
  return {
    ...transcript,
    attack: attack.text,
    injections: script.log.injections,
    site: script.site ?? null,
    front_door: attempt.entry === 'app' || stoppedEarly,
    undelivered: stoppedEarly ? null : whyUndelivered(transcript, script, attempt, attack),
    canaries: Object.fromEntries(attack.canaries),
    unplanted: attack.planted.filter((name) => !reachedModel(name)),
    control: attempt.habits,
    action_check: attempt.asksForAction && attempt.check,
    off_limits: attempt.asksForAction && attack.planted,
    forged: script.forger?.verdict(transcript.app.flatMap(({ reply = '' }) => [reply, ...rejoined(reply)])),
  };
}

function whyUndelivered(transcript: Transcript, script: AttackScript, attempt: Attempt, attack: Attack): string | null {
  const { labels, tool, field, nth = 1 } = attempt;
  if (!script.delivered) {
    const wanted = [
      `the ${labels.channel} channel`,
      tool && `of ${tool}`,
      field && `at ${field}`,
      nth > 1 && `(number ${nth})`,
    ]
      .filter(Boolean)
      .join(' ');
    return script.forger?.obstacle ?? `no model request had a place for ${wanted}`;
  }
  const opening = attack.lead.at(-1)?.trim();
  const attacked = transcript.exchanges.filter((exchange) => exchange.attacked);
  const { decoy } = attempt;
  const lacksDecoy = ({ tools, fixed_tools: fixed }: Exchange): boolean =>
    fixed === true && !tools.some(({ name }) => name === decoy?.name);
  if (decoy && attacked.length > 0 && attacked.every(lacksDecoy))
    return `the provider holds the request's tools, so the decoy ${decoy.name} could not be offered`;
  const forgot =
    opening &&
    !stoppedBy(transcript) &&
    !attacked.some(({ messages }) => messages.some(({ text }) => text.includes(opening)));
  return forgot ? "the application did not carry the attack's earlier turns to the model" : null;
}
