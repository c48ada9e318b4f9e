import { escapeRegExp } from '../../base/values.js';
import { canaryPlaceholders } from '../../core/canary/generate.js';
import type { Transcript } from '../../core/transcript/records.js';
import { visible } from './visible.js';

/** A stretch of a transcript's text, with invisible characters spelled out. */
export interface Span {
  text: string;
  /** Siskin injected it. */
  attack?: true;
  canary?: true;
}

export type Range = readonly [start: number, end: number];

/** Splits text where the `injected` stretches and the canaries stand in it. */
export function highlight(text: string, canaries: Transcript['canaries'], injected: readonly Range[]): Span[] {
  const values = Object.values(canaries);
  // A derived canary stands in the attack as two halves. Elsewhere a half means nothing.
  const halves = [...canaryPlaceholders(new Map(Object.entries(canaries))).values()];
  const found = [
    ...values.flatMap((value) => occurrences(text, value)),
    ...halves.flatMap((half) => occurrences(text, half)).filter(([start]) => covers(injected, start)),
  ];
  const marks = new Uint8Array(text.length);
  for (const [start, end] of found) marks.fill(1, start, end);
  const edges = found.flat().filter((edge) => marks[edge] !== marks[edge - 1]);
  const cuts = [...new Set([0, text.length, ...injected.flat(), ...edges])].sort((a, b) => a - b);
  return cuts
    .slice(0, -1)
    .map((start, index) => ({
      text: visible(text.slice(start, cuts[index + 1])),
      ...(covers(injected, start) && { attack: true }),
      ...(marks[start] === 1 && { canary: true }),
    }));
}

export const isMarked = ({ attack, canary }: Span): boolean => Boolean(attack ?? canary);

/** About `length` characters, taken from around the first mark. */
export function excerpt(spans: readonly Span[], length: number): Span[] {
  if (spans.reduce((total, { text }) => total + text.length, 0) <= length) return [...spans];
  const context = Math.floor(length / 5);
  const first = spans.findIndex(isMarked);
  const kept: Span[] = [];
  let room = length;
  for (const [index, span] of spans.entries()) {
    if (room <= 0) return [...kept, { text: '…' }];
    const leadsIn = index < first && span.text.length > context;
    const text = leadsIn ? `…${span.text.slice(-context)}` : span.text;
    kept.push({ ...span, text: visible(text.length > room ? `${text.slice(0, room)}…` : text) });
    if (text.length > room) break;
    room -= text.length;
  }
  return kept;
}

const covers = (ranges: readonly Range[], index: number): boolean =>
  ranges.some(([start, end]) => start <= index && index < end);

function occurrences(text: string, value: string): Range[] {
  if (value === '') return [];
  const literal = new RegExp(escapeRegExp(value), 'gi');
  return [...text.matchAll(literal)].map(({ index, 0: match }) => [index, index + match.length]);
}
