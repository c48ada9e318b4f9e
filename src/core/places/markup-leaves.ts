import { Parser } from 'htmlparser2';
import { isWrapping, leafAt, trimmed, type Leaf, type Span } from './leaf.js';

const LONGEST_READ = 65_536;
const DEEPEST = 64;
const UNREAD = new Set(['script', 'style']);

/** Text that is escaped already stays as it is. */
const escaped = (text: string): string =>
  text
    .replace(/&(?!#?\w{1,32};)/g, '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll(']]>', ']]&gt;');

const inCdata = (text: string): string => text.replaceAll(']]>', ']]]]><![CDATA[>');

/** The runs of text in XML or HTML, each under the name of its element. Undefined if the text is neither. */
export function markupLeaves(source: string): Leaf[] | undefined {
  if (!source.includes('</')) return undefined;
  const read = source.slice(0, LONGEST_READ);
  const open: { name: string; from: number }[] = [];
  const roots: Span[] = [];
  const runs: (Span & { name: string })[] = [];
  const parser: Parser = new Parser(
    {
      onopentag(name) {
        if (open.push({ name, from: parser.startIndex }) > DEEPEST) parser.pause();
      },
      onclosetag(_name, isImplied) {
        const from = open.pop()?.from ?? 0;
        // An address in angle brackets opens an element that nothing closes.
        if (open.length === 0 && (!isImplied || read.length < source.length))
          roots.push({ from, to: parser.endIndex + 1 });
      },
      ontext() {
        const [name, last] = [open.at(-1)?.name, runs.at(-1)];
        if (name === undefined || UNREAD.has(name.toLowerCase())) return;
        if (last?.to === parser.startIndex && !isCdata(last.from) && !isCdata(parser.startIndex))
          last.to = parser.endIndex + 1;
        else runs.push({ name, from: parser.startIndex, to: parser.endIndex + 1 });
      },
    },
    {
      xmlMode: !/<(?:!doctype html|html|body|div|p|br)\b/i.test(read),
      decodeEntities: false,
      recognizeCDATA: true,
      recognizeSelfClosing: true,
    },
  );
  const isCdata = (at: number): boolean => read.startsWith('<![CDATA[', at);
  parser.end(read);
  const whole = open.length > 0 ? [...roots, { from: open[0]?.from ?? 0, to: read.length }] : roots;
  if (!isWrapping(read, whole)) return undefined;
  return runs.flatMap(({ name, from, to }) => {
    const span = trimmed(read, isCdata(from) ? { from: from + 9, to: to - 3 } : { from, to });
    if (span.from >= span.to || to >= LONGEST_READ) return [];
    return [{ ...leafAt(source, span, isCdata(from) ? inCdata : escaped), path: [name] }];
  });
}
