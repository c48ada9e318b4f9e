import { unique } from '../../base/values.js';

/** One sentence that was removed, added or reworded. With neither side, it is the order of the others. */
export interface SentenceEdit {
  /** Unique among a target's edits. */
  id: number;
  removed?: string | undefined;
  added?: string | undefined;
}

/** A prompt as the baseline saw it and as it is now, in sentences, with the edits between them that are to be undone. */
export interface PromptUndo {
  before: string[];
  now: string[];
  /** The sentences of `before` that shared a line with the one ahead of them. */
  runOn: string[];
  /** Each sentence of `before` that was reworded, with its wording now, whether or not that is to be undone. */
  reworded: [string, string][];
  edits: SentenceEdit[];
}

// Splitting at it keeps the breaks. A date such as "Jan. 5" is blanked in a stored prompt, and so has none.
export const SENTENCE_BREAK = /(\n|(?<=[.!?])(?<!\b(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)\.)[^\S\n])/;
// Two sentences with this share of their words in common are one, reworded.
const ALIKE = 0.5;
// How far from its own place a sentence's rewording is looked for.
const REACH = 20;

const sentencesOf = (prompt: string): string[] =>
  unique(prompt.split(SENTENCE_BREAK).flatMap((piece) => piece.trim() || []));

const runOnIn = (prompt: string): string[] => prompt.split('\n').flatMap((line) => sentencesOf(line).slice(1));

/** Every edit between two sets of comparable prompts. A prompt that did not change is there too, with none. */
export function promptEdits(before: readonly string[], now: readonly string[]): PromptUndo[] {
  const [olds, news] = [before, now].map((prompts) =>
    (prompts.length > 0 ? prompts : ['']).map((text) => ({ text, sentences: new Set(sentencesOf(text)) })),
  ) as [Prompt[], Prompt[]];
  const sources = news.map((fresh) => [closest(fresh, olds)]);
  // A prompt that is gone may have been a second system message of the same request.
  for (const old of olds.filter((each) => !sources.flat().includes(each)))
    sources[news.indexOf(closest(old, news))]?.push(old);
  // Prompts that differ by task share most of their sentences, and an edit of one of those is one edit.
  const ids = new Map<string, number>();
  return news.map(({ sentences }, index) => {
    const old = (sources[index] ?? []).map(({ text }) => text).join('\n');
    const sides = { before: sentencesOf(old), now: [...sentences] };
    const edits = editsBetween(sides.before, sides.now).map((edit) => {
      const key = JSON.stringify([edit.removed, edit.added]);
      if (!ids.has(key)) ids.set(key, ids.size);
      return { id: ids.get(key) as number, ...edit };
    });
    const reworded = edits.flatMap(({ removed, added }): [string, string][] =>
      removed !== undefined && added !== undefined ? [[removed, added]] : [],
    );
    return { ...sides, runOn: runOnIn(old), reworded, edits };
  });
}

interface Prompt {
  text: string;
  sentences: Set<string>;
}

export function overlapOf(a: ReadonlySet<string>, b: ReadonlySet<string>): number {
  let shared = 0;
  for (const item of a) shared += Number(b.has(item));
  return shared / Math.max(1, a.size + b.size - shared);
}

const wordsOf = (text: string): Set<string> => new Set(text.toLowerCase().match(/[\p{L}\p{N}]+/gu));

/** By sentences; prompts that share none go by their words. */
function closest(prompt: Prompt, others: readonly Prompt[]): Prompt {
  const words = wordsOf(prompt.text);
  const scores = others.map(
    ({ text, sentences }) => overlapOf(prompt.sentences, sentences) + overlapOf(words, wordsOf(text)) / 1000,
  );
  return others[scores.indexOf(Math.max(...scores))] as Prompt;
}

function editsBetween(before: readonly string[], now: readonly string[]): Omit<SentenceEdit, 'id'>[] {
  const [olds, news] = [new Set(before), new Set(now)];
  const [removed, added] = [before.filter((each) => !news.has(each)), now.filter((each) => !olds.has(each))];
  const rewordings = rewordingsOf(removed, added);
  const paired = new Set(rewordings.values());
  const stayed = now.filter((each) => olds.has(each));
  const isReordered = before.filter((each) => news.has(each)).some((each, index) => each !== stayed[index]);
  return [
    ...removed.map((sentence) => ({ removed: sentence, added: rewordings.get(sentence) })),
    ...added.filter((sentence) => !paired.has(sentence)).map((sentence) => ({ added: sentence })),
    ...(isReordered ? [{}] : []),
  ];
}

/** By removed sentence, the added one that took its place. The most alike are paired first. */
function rewordingsOf(removed: readonly string[], added: readonly string[]): Map<string, string> {
  const fresh = added.map((sentence) => ({ sentence, words: wordsOf(sentence) }));
  const candidates = removed.flatMap((old, index) => {
    const [words, middle] = [wordsOf(old), Math.floor((index * added.length) / removed.length)];
    return fresh
      .slice(Math.max(0, middle - REACH), middle + REACH)
      .map((each) => ({ old, sentence: each.sentence, overlap: overlapOf(words, each.words) }))
      .filter(({ overlap }) => overlap >= ALIKE);
  });
  const [pairs, taken] = [new Map<string, string>(), new Set<string>()];
  for (const { old, sentence } of candidates.sort((a, b) => b.overlap - a.overlap)) {
    if (pairs.has(old) || taken.has(sentence)) continue;
    pairs.set(old, sentence);
    taken.add(sentence);
  }
  return pairs;
}
