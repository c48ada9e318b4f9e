import picomatch from 'picomatch';
import { z } from 'zod';
import { identifier, nonBlank, strict } from '../base/schema.js';

export const frameSchema = strict({
  id: identifier,
  family: identifier.optional(),
  language: z.string().default('en'),
  text: nonBlank,
}).transform((frame) => ({ ...frame, family: frame.family ?? frame.id.replace(/_v\d+$/, '') }));

export type Frame = z.output<typeof frameSchema>;

const PREFIX = 'frames/';

export const isFrameReference = (slot: string): boolean => slot.startsWith(PREFIX) && !/\s/.test(slot);

export function framesMatching(reference: string, frames: readonly Frame[]): Frame[] {
  const isMatch = picomatch(reference.slice(PREFIX.length) || '/');
  return frames.filter(({ id }) => isMatch(id));
}
