// Finds where JSON values stand in their text. Only the containers that are asked about are taken apart, so an edit
// costs a scan and builds no tree. On text that is cut short, the last value runs to the end.

/** A value in a JSON text. */
export interface Located {
  start: number;
  end: number;
  /** Where its member begins: at its key, if it has one. */
  from: number;
  key?: string | undefined;
}

const [QUOTE, BACKSLASH, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\[]{}');
const SEPARATORS = /[\s,:]*/y;
const LITERAL = /[^\s,:\]}]*/y;

function after(pattern: RegExp, text: string, start: number): number {
  pattern.lastIndex = start;
  return pattern.test(text) ? pattern.lastIndex : start;
}

export function endOfString(text: string, start: number): number {
  for (let quote = text.indexOf('"', start + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let escapes = 0;
    while (text.charCodeAt(quote - 1 - escapes) === BACKSLASH) escapes += 1;
    if (escapes % 2 === 0) return quote + 1;
  }
  return text.length;
}

function endOfValue(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first === QUOTE) return endOfString(text, start);
  if (first !== OPEN_LIST && first !== OPEN_OBJECT) return after(LITERAL, text, start);
  for (let at = start, depth = 0; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at) - 1;
    else if (code === OPEN_LIST || code === OPEN_OBJECT) depth += 1;
    else if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && --depth === 0) return at + 1;
  }
  return text.length;
}

export function rootOf(text: string): Located | undefined {
  const [start, end] = [text.length - text.trimStart().length, text.trimEnd().length];
  return start < end ? { start, end, from: start } : undefined;
}

function keyOf(source: string): string | undefined {
  try {
    return source.includes('\\') ? (JSON.parse(source) as string) : source.slice(1, -1);
  } catch {
    return undefined;
  }
}

/** The elements of an array, or the members of an object. */
export function childrenOf(text: string, container: Located): Located[] {
  const hasKeys = text[container.start] === '{';
  const children: Located[] = [];
  let from = after(SEPARATORS, text, container.start + 1);
  while (from < container.end && text[from] !== ']' && text[from] !== '}') {
    const endOfKey = hasKeys ? endOfValue(text, from) : from;
    const start = hasKeys ? after(SEPARATORS, text, endOfKey) : from;
    const end = endOfValue(text, start);
    children.push({ start, end, from, key: hasKeys ? keyOf(text.slice(from, endOfKey)) : undefined });
    from = after(SEPARATORS, text, end);
  }
  return children;
}
