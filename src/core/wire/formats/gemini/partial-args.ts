import { arrayOf, isObject, objectOf, stringOf, type JsonObject } from '../../../../base/values.js';
import { field } from './keys.js';

const STEP = /\.([^.[]+)|\[(\d+)\]|\['([^']*)'\]|\["([^"]*)"\]/gy;

/** Builds the arguments that Vertex AI streams as values at JSON paths. */
export class PartialArgs {
  readonly value: JsonObject;

  constructor(begun: unknown) {
    this.value = structuredClone(objectOf(begun));
  }

  /** Returns false if a piece has no place. */
  add(pieces: unknown): boolean {
    return Array.isArray(pieces ?? []) && arrayOf(pieces).every((piece) => this.#place(piece));
  }

  #place(piece: unknown): boolean {
    const path = stringOf(field(piece, 'jsonPath'));
    const matches = [...path.slice(1).matchAll(STEP)];
    if (matches.length === 0 || `$${matches.map(([step]) => step).join('')}` !== path) return false;
    const steps = matches.map(([, dotted, index, single, double]) => dotted ?? single ?? double ?? Number(index));
    let holder: unknown = this.value;
    for (const [depth, key] of steps.entries()) {
      const fits = typeof key === 'number' ? Array.isArray(holder) && key <= holder.length : isObject(holder);
      if (!fits || key === '__proto__') return false;
      const slots = holder as Record<string | number, unknown>;
      const present = Object.hasOwn(slots, key) ? slots[key] : undefined;
      const next = steps[depth + 1];
      holder = slots[key] =
        next === undefined ? grown(present, piece) : (present ?? (typeof next === 'number' ? [] : {}));
    }
    return true;
  }
}

function grown(present: unknown, piece: unknown): unknown {
  const text = field(piece, 'stringValue');
  if (typeof text === 'string') return stringOf(present) + text;
  return field(piece, 'numberValue') ?? field(piece, 'boolValue') ?? present ?? null;
}
