import { groupBy } from '../../base/values.js';
import { withoutVolatile } from '../reuse/volatile.js';
import { overlapOf, SENTENCE_BREAK, type PromptUndo } from './prompt-edits.js';
import { retrievedSpans, withSpans, type Delimiters } from './retrieved.js';

/** What a stored prompt has blanks for. */
export interface Fillings {
  retrieval: readonly Delimiters[];
  /** The user's words. */
  inputs: readonly string[];
}

export interface UndonePrompt {
  /** One for each of the texts that were given, or just one if none was. */
  texts: string[];
  /** The ids of the edits that it undid. */
  undone: number[];
}

/** A sentence of a live prompt, with the break that follows it. */
interface Piece {
  text: string;
  /** As a stored prompt would have it. */
  key: string;
  gap: string;
  ahead: string;
  behind: string;
}

// As in a comparable target: a shorter task would also match the prompt's own words.
const SHORTEST_INPUT = 8;
const FILLED = /‹(retrieved|input):(\d+)›/g;
const BLANK = /‹(?:retrieved|input)›/g;

/**
 * Undoes edits in the system texts of a live request. All else stays as the application wrote it, with its dates, its
 * retrieved text and its spacing.
 */
export function undoPromptEdits(
  texts: readonly string[],
  undos: readonly PromptUndo[],
  fillings: Fillings,
): UndonePrompt {
  const fills: string[] = [];
  const pieces = (texts.length > 0 ? texts : ['']).map((text) => piecesOf(masked(text, fillings, fills)));
  const sentences = pieces.flat().filter(({ key }) => key !== '');
  const undone = new Set<number>();
  for (const undo of promptsAmong(undos, new Set(sentences.map(({ key }) => key))))
    undoEdits(sentences, pieces[0]?.[0] as Piece, undo, undone);
  const written = (own: Piece[]): string =>
    own
      .map(({ ahead, text, behind, gap }) => ahead + text + behind + gap)
      .join('')
      .replace(FILLED, (whole, _kind, index: string) => fills[Number(index)] ?? whole);
  return { texts: pieces.map(written), undone: [...undone] };
}

function masked(text: string, { retrieval, inputs }: Fillings, fills: string[]): string {
  const mask = (kind: string) => (fill: string) => `‹${kind}:${fills.push(fill) - 1}›`;
  return inputs
    .map((input) => input.trim())
    .filter(({ length }) => length >= SHORTEST_INPUT)
    .reduce(
      (rest, input) => rest.replaceAll(input, mask('input')),
      withSpans(text, retrievedSpans(text, retrieval), mask('retrieved')),
    );
}

function piecesOf(text: string): Piece[] {
  const parts = text.split(SENTENCE_BREAK);
  return parts.flatMap((part, index) => {
    if (index % 2 === 1) return [];
    const key = withoutVolatile(part.replace(FILLED, '‹$1›'));
    return { text: part, key, gap: parts[index + 1] ?? '', ahead: '', behind: '' };
  });
}

/** A request holds the prompt that it is most like, and any other that it has whole and that is no part of that one. */
function promptsAmong(undos: readonly PromptUndo[], keys: ReadonlySet<string>): PromptUndo[] {
  const overlaps = undos.map(({ now }) => overlapOf(new Set(now), keys));
  const best = undos[overlaps.indexOf(Math.max(...overlaps))];
  if (!best || best.now.filter((key) => keys.has(key)).length < best.now.length / 2) return [];
  const own = new Set(best.now);
  const isBeside = ({ now }: PromptUndo): boolean =>
    now.every((key) => keys.has(key)) && now.some((key) => !own.has(key));
  return [best, ...undos.filter(isBeside)];
}

function undoEdits(sentences: readonly Piece[], first: Piece, undo: PromptUndo, undone: Set<number>): void {
  const edits = undo.edits.filter(({ id }) => !undone.has(id));
  const order = edits.find(({ removed, added }) => removed === undefined && added === undefined);
  if (order) {
    restoreOrder(sentences, undo);
    undone.add(order.id);
  }
  const byKey = groupBy(sentences, ({ key }) => key);
  for (const { id, removed, added } of edits) {
    for (const piece of (added !== undefined && byKey.get(added)) || []) {
      // Retrieved text and the user's words are the attack's way in, so they stay whatever becomes of their sentence.
      const fills = piece.text.match(FILLED) ?? [];
      const old = removed?.replace(BLANK, () => fills.shift() ?? '…');
      piece.text = [...(old === undefined ? [] : [old]), ...fills].join(' ');
      if (piece.text === '' && piece.gap !== '\n') piece.gap = '';
      undone.add(id);
    }
  }

  // A removed sentence goes back behind the last one before it that is still there, in any wording.
  const byRemoved = new Map(edits.map((edit) => [edit.removed, edit]));
  const [runOn, reworded] = [new Set(undo.runOn), new Map(undo.reworded)];
  let last: Piece | undefined;
  for (const sentence of undo.before) {
    const edit = byRemoved.get(sentence);
    last = byKey.get(reworded.get(sentence) ?? sentence)?.[0] ?? last;
    if (!edit || edit.added !== undefined) continue;
    const text = sentence.replace(BLANK, '…');
    if (last) last.behind += (runOn.has(sentence) ? ' ' : '\n') + text;
    else first.ahead += `${text}\n`;
    undone.add(edit.id);
  }
}

/** The sentences that both prompts have change places among themselves. */
function restoreOrder(sentences: readonly Piece[], { before }: PromptUndo): void {
  const ranks = new Map(before.map((key, index) => [key, index]));
  const places = sentences.filter(({ key }) => ranks.has(key));
  const sorted = places
    .map(({ text, key }) => ({ text, key }))
    .sort((a, b) => (ranks.get(a.key) ?? 0) - (ranks.get(b.key) ?? 0));
  places.forEach((piece, index) => Object.assign(piece, sorted[index]));
}
