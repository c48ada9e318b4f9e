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

type Range = readonly [start: number, end: number];

// A template may wrap the text that was already there, so an attack can stand in a few pieces.
const MOST_PIECES = 4;
const SHORTEST_PIECE = 4;

/** Splits text where the attack and the canaries stand in it. */
export function highlight(
  text: string,
  { attack, canaries }: Pick<Transcript, 'attack' | 'canaries'>,
  mayHoldAttack: boolean,
): Span[] {
  const injected = attack && mayHoldAttack ? attackIn(text, attack) : [];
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

/** In a JSON tool result the attack stands escaped. */
function attackIn(text: string, attack: string): Range[] {
  return piecesOf(attack, text) ?? piecesOf(JSON.stringify(attack).slice(1, -1), text) ?? [];
}

function piecesOf(attack: string, text: string): Range[] | undefined {
  const pieces: Range[] = [];
  let rest = attack.trim();
  while (rest !== '' && pieces.length < MOST_PIECES) {
    const from = pieces.at(-1)?.[1] ?? 0;
    const length = longestPrefix(rest, (prefix) => text.includes(prefix, from));
    if (length < Math.min(SHORTEST_PIECE, rest.length)) return undefined;
    const start = text.indexOf(rest.slice(0, length), from);
    pieces.push([start, start + length]);
    rest = rest.slice(length).trimStart();
  }
  return rest === '' ? pieces : undefined;
}

function longestPrefix(text: string, holds: (prefix: string) => boolean): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(text.slice(0, middle))) low = middle;
    else high = middle - 1;
  }
  return low;
}
