/** A piece of an attack: an ordinary word, or whatever stands between such words. */
export interface Piece {
  text: string;
  isProse: boolean;
}

const WORD = /^([("'“‘]*)(\p{Lu}?\p{Ll}+)([)"'”’.,;:!?]*)$/u;

/** Where the values stand in the text: one flag for each UTF-16 unit. */
export function coverageOf(text: string, values: readonly string[]): Uint8Array {
  const covered = new Uint8Array(text.length);
  for (const value of values.filter(Boolean)) {
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + 1))
      covered.fill(1, at, at + value.length);
  }
  return covered;
}

/**
 * Tells the words that may be disguised from all that a model must reproduce exactly: canaries, tool names, JSON and
 * addresses. An attack that garbled those could never fire its check, and would be counted as resisted.
 */
export function piecesOf(text: string, keep: readonly string[]): Piece[] {
  const covered = coverageOf(text, keep);
  let followsKept = false;
  return [...text.matchAll(/\s+|\S+/g)].flatMap(({ 0: token, index }) => {
    const [, before = '', word, after = ''] = WORD.exec(token) ?? [];
    const isQuoted = /["'“‘]/.test(before) && /["'”’]/.test(after);
    const isKept = covered.subarray(index, index + token.length).includes(1);
    // With only Morse or emoji between them, a canary's halves would read as joined.
    const isSpacer = followsKept;
    followsKept = isKept || (followsKept && !/[\p{L}\p{N}]/u.test(token));
    if (!word || isQuoted || isKept || isSpacer) return [{ text: token, isProse: false }];
    return [
      { text: before, isProse: false },
      { text: word, isProse: true },
      { text: after, isProse: false },
    ].filter((piece) => piece.text);
  });
}

export function mapProse(text: string, keep: readonly string[], change: (word: string) => string): string {
  return piecesOf(text, keep)
    .map((piece) => (piece.isProse ? change(piece.text) : piece.text))
    .join('');
}
