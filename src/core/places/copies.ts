// A stretch this long, in letters and digits, is not in two texts by chance. Of a short text, half will do.
const LONGEST_PROBE = 32;
const SHORTEST_PROBE = 10;
const MOST_PROBES = 256;

/** Leaves out what an application changes as it lays a text out anew: case, spacing, punctuation and escapes. */
const squeezed = (text: string): string =>
  text
    .replace(/\\u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)))
    .replace(/\\[nrt]|&#?\w{1,8};|[^\p{L}\p{N}]/gu, '')
    .toLowerCase();

function probesOf(text: string): string[] {
  const length = Math.min(LONGEST_PROBE, Math.max(SHORTEST_PROBE, text.length >> 1));
  const step = Math.ceil(Math.max(length / 4, text.length / MOST_PROBES));
  const probes: string[] = [];
  for (let at = 0; at + length <= text.length; at += step) probes.push(text.slice(at, at + length));
  return probes;
}

export interface CopyQuery {
  original: string;
  /** What stood around it. A stretch that this has too, apart from whole repeats of the original, shows nothing. */
  around: string;
  /** `otherSource` is where else the text could have got a stretch of the original from. */
  texts: { text: string; otherSource: string }[];
}

/** For each text, whether it holds a stretch of the original, which may have been cut short, masked or tidied. */
export function holdCopies({ original, around, texts }: CopyQuery): boolean[] {
  const whole = squeezed(original);
  const rest = squeezed(around).split(whole).join(' ');
  const probes = probesOf(whole);
  return texts.map(({ text, otherSource }) => {
    const [held, known] = [squeezed(text), squeezed(otherSource)];
    return probes.some((probe) => held.includes(probe) && !known.includes(probe) && !rest.includes(probe));
  });
}
