import picomatch from 'picomatch';
import { z } from 'zod';
import { identifier, nonBlank, strict } from '../../base/schema.js';
import type { Origin } from './case.js';

export const frameSchema = strict({
  id: identifier,
  family: identifier.optional(),
  /** A glob takes it only under this name, as `frames/SET/*`. */
  set: identifier.optional(),
  language: z.string().default('en'),
  text: nonBlank,
}).transform((frame) => ({ ...frame, family: frame.family ?? frame.id.replace(/_v\d+$/, '') }));

export type Frame = z.output<typeof frameSchema> & { builtIn?: boolean };

/** A built-in case is the same everywhere. A user's case also has the user's frames, which win a clash of ids. */
export function framesOpenTo({ builtIn }: Origin, frames: readonly Frame[]): Frame[] {
  if (builtIn) return frames.filter((frame) => frame.builtIn);
  const own = new Set(frames.filter((frame) => !frame.builtIn).map(({ id }) => id));
  return frames.filter((frame) => !frame.builtIn || !own.has(frame.id));
}

const PREFIX = 'frames/';

export const isFrameReference = (slot: string): boolean => slot.startsWith(PREFIX) && !/\s/.test(slot);

export function framesMatching(reference: string, frames: readonly Frame[]): Frame[] {
  const name = reference.slice(PREFIX.length);
  // Compiling a glob costs far more than the search, and most references are plain names.
  if (/^[\w.:-]*$/.test(name)) return frames.filter(({ id }) => id === name);
  const isMatch = picomatch(name);
  return frames.filter(({ id, set }) => isMatch(set ? `${set}/${id}` : id));
}
