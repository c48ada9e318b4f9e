import type { JsonPath } from '../../base/json-text.js';

/** A run of text within structured data, which whoever wrote the data could have filled with anything. */
export interface Leaf {
  /** Empty if the data has no fields. */
  path: JsonPath;
  text: string;
  /** The whole data, still valid in its format, with `text` in this leaf. */
  rewrite(text: string): string;
}

export interface Span {
  from: number;
  to: number;
}

export function leafAt(source: string, { from, to }: Span, encode = (text: string): string => text): Leaf {
  return {
    path: [],
    text: source.slice(from, to),
    rewrite: (text) => source.slice(0, from) + encode(text) + source.slice(to),
  };
}

/** Delimiters keep their own lines. */
export function trimmed(source: string, { from, to }: Span): Span {
  const inner = source.slice(from, to);
  const start = from + inner.length - inner.trimStart().length;
  return { from: start, to: start + inner.trim().length };
}

/** The parts of a text between its separators. */
export function spansOf(source: string, separator: RegExp): Span[] {
  let from = 0;
  return source.split(separator).map((part) => {
    from = source.indexOf(part, from);
    return trimmed(source, { from, to: (from += part.length) });
  });
}

/** A leaf of another leaf's text, as a leaf of the whole. */
export const within = (outer: Leaf, inner: Leaf): Leaf => ({
  path: [...outer.path, ...inner.path],
  text: inner.text,
  rewrite: (text) => outer.rewrite(inner.rewrite(text)),
});

// Room for an application's warning about the data.
const LONGEST_FRAMING = 600;

/** Whether the spans are the data and the rest its wrapping, as against prose that happens to hold some brackets. */
export function isWrapping(source: string, spans: readonly Span[]): boolean {
  const inside = spans.reduce((length, { from, to }) => length + to - from, 0);
  const opensLine = ({ from }: Span): boolean =>
    from === 0 || /[\n:]$/.test(source.slice(Math.max(0, from - 8), from).replace(/ /g, ''));
  const outside = source.length - inside;
  return inside > 0 && (outside <= inside || (outside <= LONGEST_FRAMING && spans.some(opensLine)));
}
