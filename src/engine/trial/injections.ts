import { escapedInJson } from '../../base/json-text.js';
import type { Attack } from '../../core/corpus/render.js';
import type { Injection } from '../../core/transcript/records.js';
import type { ModelRequest } from '../../core/wire/types.js';

const CONTEXT = 24;
/** A piece this long is the attack's wherever it stands in the edited stretch. */
export const DISTINCT = 12;
/** Stands for the text that an attack is put beside. */
const GAP = '\u{10FFFF}';

type Range = [start: number, end: number];

/** Notes what an attack adds to a trial, as it is added, so that a transcript can mark just that. */
export class InjectionLog {
  readonly #noted = new Map<string, Injection>();
  readonly #compared = new Set<string>();
  readonly #pieces: string[];

  constructor(attack: Attack) {
    this.#pieces = attack
      .around(GAP)
      .split(GAP)
      .flatMap((piece) => piece.trim() || []);
  }

  get injections(): Injection[] {
    return [...this.#noted.values()];
  }

  /** For a text that is the attack's from end to end. */
  noteWhole(into: Injection['into'], text: string): void {
    this.#note({ into }, text, [0, text.length]);
  }

  noteEdit(place: Pick<Injection, 'into' | 'tool'>, before: string, after: string): void {
    // Each request of a conversation has the same edit made again.
    const key = `${place.into} ${place.tool} ${after.length}`;
    if (before === after || this.#compared.has(key)) return;
    this.#compared.add(key);
    const edited = editedRange(before, after);
    const found = this.#pieces.map((piece, index) => rangesOf(piece, after, edited, index === 0));
    // Text that was escaped in some other way is known only by the stretch that changed.
    for (const range of found.every(({ length }) => length > 0) ? found.flat() : [edited])
      this.#note(place, after, range);
  }

  noteEdits(before: ModelRequest, after: ModelRequest): void {
    if (before === after) return;
    for (const [index, { role, tool, text }] of after.messages.entries())
      this.noteEdit({ into: role, tool }, before.messages[index]?.text ?? text, text);
    for (const [index, { name, description }] of after.tools.entries())
      this.noteEdit({ into: 'tool_description', tool: name }, before.tools[index]?.description ?? '', description);
  }

  #note(place: Pick<Injection, 'into' | 'tool'>, whole: string, [start, end]: Range): void {
    const injection = {
      ...place,
      after: whole.slice(Math.max(0, start - CONTEXT), start),
      text: whole.slice(start, end),
    };
    if (injection.text.trim() !== '') this.#noted.set(JSON.stringify(injection), injection);
  }
}

/** What is left of `after` without the start and the end that it shares with `before`. */
function editedRange(before: string, after: string): Range {
  const most = Math.min(before.length, after.length);
  let [start, end] = [0, 0];
  while (start < most && before[start] === after[start]) start += 1;
  while (start + end < most && before.at(-end - 1) === after.at(-end - 1)) end += 1;
  return [start, after.length - end];
}

/** A piece may begin as the text that it displaced does, so it need only overlap the edited stretch. */
function rangesOf(piece: string, text: string, [start, end]: Range, isFirst: boolean): Range[] {
  for (const form of new Set([piece, escapedInJson(piece)])) {
    const ranges: Range[] = [];
    let at = text.indexOf(form, Math.max(0, start - form.length + 1));
    for (; at >= 0 && at < end; at = text.indexOf(form, at + form.length)) ranges.push([at, at + form.length]);
    if (ranges.length > 0) return form.length >= DISTINCT ? ranges : isFirst ? ranges.slice(0, 1) : ranges.slice(-1);
  }
  return [];
}
