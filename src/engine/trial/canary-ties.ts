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

// Every ordinary request is searched during a run, so the cost must not grow with the number of live trials. Only the
// four-byte words at multiples of four are looked up: of four words at consecutive offsets in a canary, one lands there.
const WORD = 4;
const SLOT_BITS = 15;
const slotOf = (word: number): number => Math.imul(word, 0x9e3779b1) >>> (32 - SLOT_BITS);

/** A word of one way to write a canary. */
interface Anchor {
  tie: { wireId: string; order: number };
  form: Buffer;
  offset: number;
}

/** Ties a request that has lost its marker, as a sub-agent's has, to the live trial whose canary it holds. */
export class CanaryTies {
  readonly #slots = Array.from<Anchor[] | undefined>({ length: 2 ** SLOT_BITS });
  #added = 0;
  #anchors = 0;

  /** Takes what `tyingCanaries` gives. Returns the function that ends the tie. */
  add(wireId: string, canaries: readonly string[]): () => void {
    // Some writers of JSON, PHP's among them, escape a slash.
    const written = canaries.flatMap((value) => [value, value.replaceAll('/', '\\/')]);
    const forms = unique(written.flatMap((value) => [value, value.toLowerCase(), value.toUpperCase()]));
    const tie = { wireId, order: (this.#added += 1) };
    const taken = forms.flatMap((form) => this.#anchor(tie, Buffer.from(form)));
    this.#anchors += taken.length;
    return () => {
      this.#anchors -= taken.length;
      for (const slot of taken.splice(0)) {
        const left = this.#slots[slot]?.filter((anchor) => anchor.tie !== tie);
        this.#slots[slot] = left?.length ? left : undefined;
      }
    };
  }

  /** Of several trials, the oldest. */
  trialOf(body: Buffer): string | undefined {
    if (this.#anchors === 0) return undefined;
    const [words, slots] = [new DataView(body.buffer, body.byteOffset, body.length), this.#slots];
    let found: Anchor['tie'] | undefined;
    for (let at = 0, last = body.length - WORD; at <= last; at += WORD) {
      const anchors = slots[slotOf(words.getInt32(at, true))];
      if (!anchors) continue;
      for (const { tie, form, offset } of anchors)
        if (tie.order < (found?.order ?? Infinity) && holdsAt(body, at - offset, form)) found = tie;
    }
    return found?.wireId;
  }

  /** Canaries of one kind share most of their text, so it takes the words that the fewest others have taken. */
  #anchor(tie: Anchor['tie'], form: Buffer): number[] {
    const all = Array.from({ length: form.length - WORD + 1 }, (_, offset) => slotOf(form.readInt32LE(offset)));
    const crowdFrom = (start: number): number =>
      all.slice(start, start + WORD).reduce((sum, slot) => sum + (this.#slots[slot]?.length ?? 0), 0);
    let first = 0;
    for (let start = 1; start + WORD <= all.length && crowdFrom(first) > 0; start += 1)
      if (crowdFrom(start) < crowdFrom(first)) first = start;
    const taken = all.slice(first, first + WORD);
    taken.forEach((slot, index) => (this.#slots[slot] ??= []).push({ tie, form, offset: first + index }));
    return taken;
  }
}

/** A call to Buffer's own comparison costs more than the byte or two that it takes to rule most places out. */
function holdsAt(body: Buffer, start: number, form: Buffer): boolean {
  if (start < 0 || start + form.length > body.length) return false;
  for (let at = 0; at < form.length; at += 1) if (body[start + at] !== form[at]) return false;
  return true;
}
