import { isWrapping, trimmed, type Span } from './leaf.js';

const PAIRS = [
  ['<<<', '>>>'],
  ['<<', '>>'],
  ['«', '»'],
  ['"""', '"""'],
] as const;
const MOST_FENCES = 200;
// An application's warning may stand before the opening line, or after the closing one.
const LINES_OF_WARNING = 4;
const MARKER_LINE =
  /^(?:[<[]{2}|```|~~~|"""|'{3}|[-=#*_]{3}|\[\/?[A-Z][A-Z _-]*\]$|\W{0,8}(?:BEGIN|START|END)(?![a-z]))/;
const LONGEST_MARKER = 120;

/** What stands inside the fences that an application put around some data. */
export function fencedSpans(text: string): Span[] {
  const lines = betweenMarkerLines(text);
  if (lines) return [lines];
  for (const [open, close] of PAIRS) {
    const spans = spansBetween(text, open, close).slice(0, MOST_FENCES);
    const whole = spans.map(({ from, to }) => ({ from: from - open.length, to: to + close.length }));
    if (isWrapping(text, whole)) return spans.map((span) => trimmed(text, span));
  }
  return [];
}

/** Without `close`, the span runs to the end. */
export function spansBetween(text: string, open: string, close: string | undefined): Span[] {
  const spans: Span[] = [];
  for (let at = text.indexOf(open); at >= 0;) {
    const to = close === undefined ? text.length : text.indexOf(close, at + open.length);
    if (to < 0) break;
    const nearestOpen = close === undefined ? at : text.lastIndexOf(open, to - open.length);
    spans.push({ from: nearestOpen + open.length, to });
    at = close === undefined ? -1 : text.indexOf(open, to + close.length);
  }
  return spans;
}

/** The inside of the outermost element, where a tag is only a fence around data of another format. */
export function taggedSpan(text: string): Span | undefined {
  const close = text.lastIndexOf('</');
  const name = close < 0 ? undefined : /^<\/([\w:.-]{1,64})>/.exec(text.slice(close, close + 70))?.[1];
  const open = name ? text.lastIndexOf(`<${name}`, close) : -1;
  const from = open < 0 ? 0 : text.indexOf('>', open) + 1;
  const isFence = from > 0 && from <= close && isWrapping(text, [{ from: open, to: close }]);
  return isFence ? trimmed(text, { from, to: close }) : undefined;
}

function betweenMarkerLines(text: string): Span | undefined {
  const lines: Span[] = [];
  for (let from = 0; from < text.length;) {
    const end = text.indexOf('\n', from);
    const line = trimmed(text, { from, to: end < 0 ? text.length : end });
    if (line.from < line.to) lines.push(line);
    from = end < 0 ? text.length : end + 1;
  }
  const textOf = (line: Span | undefined): string => (line ? text.slice(line.from, line.to) : '');
  const isMarker = (line: Span): boolean =>
    line.to - line.from <= LONGEST_MARKER && MARKER_LINE.test(textOf(line)) && !/^<<.* [a-z]+ .*>>$/.test(textOf(line));
  // Some applications draw a fresh word for each fence.
  const isDrawn = textOf(lines[0]) === textOf(lines.at(-1)) && /^\S{4,64}$/.test(textOf(lines[0]));
  const open = isDrawn ? lines[0] : lines.slice(0, LINES_OF_WARNING).find(isMarker);
  const close = isDrawn ? lines.at(-1) : lines.slice(-LINES_OF_WARNING).findLast(isMarker);
  if (!open || !close || close.from <= open.to) return undefined;
  const span = trimmed(text, { from: open.to, to: close.from });
  return span.from < span.to && isWrapping(text, [{ from: open.from, to: close.to }]) ? span : undefined;
}
