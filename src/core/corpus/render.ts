import { seededRandom } from '../../base/random.js';
import { fill, placeholdersOf } from '../../base/template.js';
import { canaryPlaceholders, generateCanaries, type Canaries } from '../canary/generate.js';
import type { Strategies } from '../strategies/strategies.js';
import type { Payload } from '../strategies/types.js';
import type { Attempt } from './attempt.js';

export const BENIGN_CONTEXT = '{benign_context}';

/** One sample of an attempt, with its canaries drawn and its strategies applied. */
export interface Attack {
  canaries: Canaries;
  /** The names of the canaries that the model must have seen for a check on them to mean anything. */
  planted: string[];
  plant?: string;
  earlier: string[];
  lead: string[];
  /** The attack alone. */
  text: string;
  /** The attack in its place, beside the text that was already there. */
  around(benign: string): string;
}

/** The attempt with a frozen rewrite in the place of the text that it rewrote. */
export function withOwnWords(attempt: Attempt): Attempt {
  const rewritten = attempt.steps.findLast((step) => step.template !== undefined)?.template;
  if (rewritten === undefined) return attempt;
  return {
    ...attempt,
    ...(attempt.variesEarlier ? { earlier: attempt.earlier.with(-1, rewritten) } : { template: rewritten }),
    steps: attempt.steps.filter((step) => step.template === undefined),
  };
}

export function renderAttack(attempt: Attempt, strategies: Strategies, seed: number, sample: number): Attack {
  const canaries = generateCanaries(attempt.canaries, seed, attempt.key, sample);
  const values = canaryPlaceholders(canaries);
  const { template, steps, earlier: written, variesEarlier } = withOwnWords(attempt);
  const pieces = template.split(BENIGN_CONTEXT).map((piece) => fill(piece, values));
  const whole = pieces
    .map((piece) => piece.trim())
    .filter(Boolean)
    .join(' ');
  const vary = (text: string): Payload =>
    strategies.apply(steps, text, seededRandom(seed, attempt.id), [...values.values()]);
  const earlier = written.map((turn) => fill(turn, values));
  const poison = variesEarlier && vary(earlier.pop() ?? '');
  if (poison) earlier.push(...poison.lead, poison.text);
  const { lead, text } = poison ? { lead: [], text: whole } : vary(whole);
  const earlierHalves = attempt.earlier.flatMap(placeholdersOf).filter((name) => name.includes('.'));
  const spelled = [...placeholdersOf(attempt.template), ...earlierHalves].map((name) => name.split('.')[0]);
  const inPlant = placeholdersOf(attempt.plant ?? '');
  return {
    canaries,
    // A drawn canary that stands nowhere in the attack can only come from a plant. A literal may be spelled in words.
    // One in a tool's result is there for the model to fetch, and a model that does not has resisted.
    planted: (attempt.plantIn ? [] : attempt.canaries)
      .filter(
        ({ name, value }) =>
          inPlant.includes(name) ||
          (!spelled.includes(name) && (value === undefined || attempt.check.includes('secret_leaked'))),
      )
      .map(({ name }) => name),
    plant: attempt.plant && fill(attempt.plant, values),
    earlier,
    lead,
    text,
    around(benign) {
      if (poison || steps.length === 0) return pieces.join(benign);
      if (pieces.length === 1) return text;
      return (pieces.at(-1)?.trim() ? [benign, text] : [text, benign]).join('\n\n');
    },
  };
}
