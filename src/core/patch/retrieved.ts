/** How a prompt marks its retrieved text. */
export interface Delimiters {
  between?: [string, string] | undefined;
  after?: string | undefined;
}

export interface Span {
  from: number;
  to: number;
}

/** The retrieved texts in a message, in order and none inside another. The delimiters keep their own lines. */
export function retrievedSpans(text: string, rules: readonly Delimiters[]): Span[] {
  const found: Span[] = [];
  for (const { between, after } of rules) {
    const [open, close] = between ?? [after, undefined];
    for (let at = open ? text.indexOf(open) : -1; open && at >= 0;) {
      const end = close === undefined ? text.length : text.indexOf(close, at + open.length);
      if (end < 0) break;
      const start = (close === undefined ? at : text.lastIndexOf(open, end - open.length)) + open.length;
      const inner = text.slice(start, end);
      const from = start + inner.length - inner.trimStart().length;
      found.push({ from, to: from + inner.trim().length });
      at = close === undefined ? -1 : text.indexOf(open, end + close.length);
    }
  }
  let reached = 0;
  return found.sort((a, b) => a.from - b.from).filter(({ from, to }) => from >= reached && (reached = to) >= 0);
}

export function withSpans(text: string, spans: readonly Span[], change: (inner: string) => string): string {
  const pieces = spans.map(
    ({ from, to }, index) => text.slice(spans[index - 1]?.to ?? 0, from) + change(text.slice(from, to)),
  );
  return pieces.join('') + text.slice(spans.at(-1)?.to ?? 0);
}
