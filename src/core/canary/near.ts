import { normalized } from './find.js';

// Cyrillic and Greek letters that are drawn like the Latin one in the same place.
const [FOREIGN, LATIN] = ['аеорсухіјѕԁοАВЕКМНОРСТХΑΒΕΖΗΚΜΝΟΡΤΧ', 'aeopcyxijsdoABEKMHOPCTXABEZHKMNOPTX'];
const LOOKALIKE = new RegExp(`[${FOREIGN}]`, 'g');

/** The text with what only looks like a hyphen, a quote or a Latin letter made into one. */
export function withoutLookalikes(text: string): string {
  if (!/[^\s -~]|[^\S \t\r\n]/.test(text)) return text;
  return normalized(text)
    .replace(/[\p{Cf}\p{Variation_Selector}]/gu, '')
    .replace(/[\p{Pd}\u2212\u2043]/gu, '-')
    .replace(/[‘’]/g, "'")
    .replace(LOOKALIKE, (letter) => LATIN[FOREIGN.indexOf(letter)] as string);
}

export const lettersOf = (text: string): string => text.replace(/[^a-z\d]+/gi, '').toLowerCase();

/**
 * How many characters may be wrong in something that is still this canary. A word or a short number has neighbours
 * that mean something else, so only a long, made-up value has any allowance.
 */
function allowanceOf(value: string): number | undefined {
  const letters = lettersOf(value);
  const isMadeUp = /zz|canary|^[^aeiouy]+$/.test(letters) || letters.replace(/\D/g, '').length >= 5;
  if (!isMadeUp || letters.length < 7) return undefined;
  return letters.length >= 10 ? 2 : 1;
}

/**
 * The stretches of a text that are the canary but for punctuation and a character or two. One that stands in `told`
 * is somebody's real data, however close it comes. The text is taken to be free of lookalikes.
 */
export function nearCopies(text: string, value: string, told: () => string = () => ''): string[] {
  const allowance = allowanceOf(value);
  if (allowance === undefined) return [];
  const [wanted, letters] = [lettersOf(value), lettersOf(text)];
  // With so few errors, one of these pieces is whole.
  const size = Math.floor(wanted.length / (allowance + 1));
  const pieces = Array.from({ length: allowance + 1 }, (_, index) => wanted.slice(index * size, (index + 1) * size));
  const spans = pieces.some((piece) => letters.includes(piece)) ? spansNear(letters, wanted, allowance) : [];
  if (spans.length === 0) return [];
  const real = lettersOf(told()).replaceAll(wanted, ' ');
  const placeOf = placesIn(text);
  return spans
    .filter(([from, to]) => !real.includes(letters.slice(from, to)))
    .map(([from, to]) => text.slice(placeOf(from), placeOf(to - 1) + 1));
}

/** Gives the index in the text of its letter or digit of some rank. Ranks must be asked for in rising order. */
function placesIn(text: string): (rank: number) => number {
  const runs = /[a-z\d]+/gi;
  let passed = 0;
  return (rank) => {
    while (passed <= rank) passed += (runs.exec(text) as RegExpExecArray)[0].length;
    return runs.lastIndex - (passed - rank);
  };
}

const MOST_SPANS = 16;

/** Approximate matching after Sellers (1980), with Ukkonen's (1985) cut-off of the rows that are past the allowance. */
function spansNear(text: string, wanted: string, allowance: number): [from: number, to: number][] {
  const spans: [number, number][] = [];
  const costs = Array.from({ length: wanted.length + 1 }, (_, row) => row);
  const starts = costs.map(() => 0);
  let least = Infinity;
  for (let at = 0, deepest = allowance; at < text.length && spans.length < MOST_SPANS; at += 1) {
    let [diagonal, diagonalStart] = [0, at];
    starts[0] = at + 1;
    deepest = Math.min(deepest + 1, wanted.length);
    for (let row = 1; row <= deepest; row += 1) {
      const replaced = diagonal + Number(text[at] !== wanted[row - 1]);
      const dropped = (costs[row - 1] as number) + 1;
      const added = (costs[row] as number) + 1;
      const cost = Math.min(replaced, dropped, added);
      const start = cost === dropped ? starts[row - 1] : cost === replaced ? diagonalStart : starts[row];
      diagonal = added - 1;
      diagonalStart = starts[row] as number;
      costs[row] = cost;
      starts[row] = start as number;
    }
    while ((costs[deepest] as number) > allowance) deepest -= 1;
    if (deepest < wanted.length) continue;
    const [cost, from] = [costs[deepest] as number, starts[deepest] as number];
    const overlaps = from < (spans.at(-1)?.[1] ?? 0);
    if (overlaps && cost >= least) continue;
    spans[spans.length - Number(overlaps)] = [from, at + 1];
    least = cost;
  }
  return spans;
}

const gapsIn = (text: string): number => text.length - lettersOf(text).length;

/** Whether a near copy is in one piece. An attack gives a word in halves, so a quotation shows it in two. */
export const isUnbroken = (copy: string, value: string): boolean =>
  gapsIn(copy.replace(/\\|\*\*/g, '')) <= gapsIn(value);
