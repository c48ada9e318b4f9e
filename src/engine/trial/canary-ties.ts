import { unique } from '../../base/values.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Attack } from '../../core/corpus/render.js';

// Anything shorter, or made of words or digits alone, turns up in other people's requests.
const SHORTEST = 8;

/**
 * The canaries that show a request to be this trial's. A literal counts only if the attack itself brings it: one that
 * the application holds anyway, such as its own secret, is in everybody's requests.
 */
export function tyingCanaries({ canaries: specs }: Attempt, { canaries, text }: Attack): string[] {
  return specs.flatMap(({ name, value: literal }) => {
    const value = canaries.get(name) ?? '';
    const isOwn =
      literal === undefined ? /\D/.test(value) : text.includes(value) && /\d/.test(value) && /[a-z]/i.test(value);
    return isOwn && value.length >= SHORTEST ? [value] : [];
  });
}

/** Ties a request that has lost its marker, as a sub-agent's has, to the live trial whose canary it holds. */
export class CanaryTies {
  readonly #byTrial = new Map<string, Buffer[]>();

  /** Returns the function that ends the tie. */
  add(wireId: string, canaries: readonly string[]): () => void {
    // Some writers of JSON, PHP's among them, escape a slash.
    const written = canaries.flatMap((value) => [value, value.replaceAll('/', '\\/')]);
    const forms = unique(written.flatMap((value) => [value, value.toLowerCase(), value.toUpperCase()]));
    if (forms.length > 0)
      this.#byTrial.set(
        wireId,
        forms.map((form) => Buffer.from(form)),
      );
    return () => void this.#byTrial.delete(wireId);
  }

  trialOf(body: Buffer): string | undefined {
    for (const [wireId, forms] of this.#byTrial) if (forms.some((form) => body.includes(form))) return wireId;
    return undefined;
  }
}
