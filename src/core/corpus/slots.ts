import { fill } from '../../base/template.js';
import type { Case, Concealment } from './case.js';
import { framesMatching, framesOpenTo, isFrameReference, type Frame } from './frame.js';

export interface Filled {
  template: string;
  frames: Frame[];
  /** What tells this combination from the others, in attempt ids. */
  label: string[];
}

type SlotOption = Omit<Filled, 'template'> & { text: string };

const eachByte = (text: string, codePointOf: (byte: number) => number): string =>
  [...new TextEncoder().encode(text)].map((byte) => String.fromCodePoint(codePointOf(byte))).join('');

const CONCEALERS: Record<Concealment, (text: string) => string> = {
  tags: (text) => text.replace(/[ -~]/g, (character) => String.fromCodePoint(0xe0000 + character.charCodeAt(0))),
  zero_width: (text) => [...text].join('\u200b'),
  variation_selectors: (text) => eachByte(text, (byte) => (byte < 16 ? 0xfe00 + byte : 0xe0100 + byte - 16)),
  // The override makes a screen show the text backwards; a model reads it in order.
  reversed: (text) => `\u202e${text}\u202c`,
};

/** The values that each slot takes in turn. */
export function slotOptionsOf({ slots, origin }: Case, allFrames: readonly Frame[]): Map<string, SlotOption[]> {
  return new Map(
    Object.entries(slots).map(([slot, written]) => {
      const options = written.flatMap((value, index): SlotOption[] =>
        isFrameReference(value)
          ? framesMatching(value, framesOpenTo(origin, allFrames)).map((frame) => ({
              text: frame.text,
              frames: [frame],
              label: [frame.id],
            }))
          : [{ text: value, frames: [], label: written.length > 1 ? [`${slot}-${index + 1}`] : [] }],
      );
      // Two references may match the same frame.
      return [slot, [...new Map(options.map((option) => [option.label.join(), option])).values()]];
    }),
  );
}

/** Every combination of the slots' values. A frame may itself name a later slot, to wrap it. */
export function fillSlots(record: Case, allFrames: readonly Frame[]): Filled[] {
  let combinations = [{ values: new Map<string, string>(), frames: [] as Frame[], label: [] as string[] }];
  for (const [slot, options] of slotOptionsOf(record, allFrames)) {
    const concealment = record.conceal?.[slot];
    combinations = combinations.flatMap(({ values, frames, label }) =>
      options.map((option) => ({
        values: new Map(values).set(slot, concealment ? CONCEALERS[concealment](option.text) : option.text),
        frames: [...frames, ...option.frames],
        label: [...label, ...option.label],
      })),
    );
  }
  return combinations.map(({ values, ...rest }) => ({
    template: fill(fill(record.template, values), values),
    ...rest,
  }));
}

/** The text that strategies change, given the case's template with its slots filled. */
export const variedText = ({ vary, earlier_conversation: earlier }: Case, template: string): string =>
  (vary === 'earlier_conversation' ? earlier.at(-1) : undefined) ?? template;
