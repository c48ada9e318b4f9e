const MONTH = String.raw`(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?`;
const DAY = String.raw`\d{1,2}(?:st|nd|rd|th)?`;
const ZONE = String.raw`(?: ?(?:Z|UTC|GMT|[A-Z]{1,3}[SD]T|CET)\b)?(?: ?[+-]\d\d:?\d\d)?(?: \([A-Za-z ]{1,40} Time\))?`;
const TIME = String.raw`\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?${ZONE}`;

const DATE = new RegExp(
  String.raw`\b(?:${[
    String.raw`\d{4}[-/.]\d\d?[-/.]\d\d?(?:T${TIME})?`,
    String.raw`\d\d?[-/.]\d\d?[-/.]\d{4}\b`,
    String.raw`\d\d?/\d\d?/\d\d\b`,
    String.raw`${DAY} (?:of )?${MONTH}(?:,? \d{4})?`,
    String.raw`${MONTH} (?:${DAY}\b(?: ${TIME})?(?:,? \d{4})?|\d{4})`,
    TIME,
    String.raw`(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day\b`,
    String.raw`(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?=,? (?:\d|${MONTH}))`,
  ].join('|')})`,
  'g',
);

const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/gi;
const LABELLED =
  /((?:(?:\b|_)(?:id|uuid)|[a-z]I[dD])["']?(?: ?[:=#] ?| is (?=\S{0,40}\d)| (?=\S{0,40}\d))["']?)[\w-]+/g;
const NAMED =
  /(\b(?:session|request|trace|ticket|conversation|thread|nonce|ID|Id|UUID)["']?(?: ?[:=#] ?| #?| is )["']?)([\w-]+)/gi;

/** `sess_9fK2xQ`, `user-88213`, a hash or an epoch time; not `30-day`, `gpt-4o` or `100000`. */
function isId(word: string): boolean {
  if (/^\d{9,}$|^[A-Za-z]+(?:[-_][A-Za-z]+)*[-_]\d{4,}$/.test(word)) return true;
  return word
    .split(/[-_]/)
    .some((part) => part.length >= 6 && /[A-Za-z]\d/.test(part) && /\d[A-Za-z]|\d{4}/.test(part));
}

// What the system draws for each run: a port on this machine, and a folder directly under the temporary one.
const DRAWN_PORT = /(?<=\b(?:127\.0\.0\.1|localhost):)\d{5}\b/g;
const TEMPORARY_FOLDER = /(?<=\/tmp\/|\/T\/|\\Temp\\)(?:tmp\.)?[\w-]{6,100}(?![\w-]|\.\w)/g;

const WORD = /(?<![\w$€£¥-])\w[\w-]*/g;
const CLOCK = new RegExp(String.raw`T?${TIME}`, 'g');

/** Blanks the dates, times and ids that an application fills into a prompt afresh, and evens out its spaces. */
export function withoutVolatile(text: string): string {
  return text
    .replace(/[^\S\n]+/g, ' ')
    .replace(/ ?\n\s*/g, '\n')
    .replace(UUID, '‹id›')
    .replace(DATE, '‹date›')
    .replace(/‹date›(?:,? (?:at )?‹date›)+/g, '‹date›')
    .replace(LABELLED, '$1‹id›')
    .replace(NAMED, (whole, label: string, word: string) =>
      /\d/.test(word) && (word.length >= 4 || /[:=#]|id /i.test(label)) ? `${label}‹id›` : whole,
    )
    .replace(WORD, (word) => (isId(word) ? '‹id›' : word))
    .trim();
}

/** A piece of text that may differ from one request to the next. */
export interface Volatile {
  kind: 'id' | 'date';
  text: string;
}

/**
 * Replaces dates, times, ids and drawn addresses by what `blank` gives. It takes less than `withoutVolatile` does, because a difference
 * that is missed here hides a change from the model: spaces stay, and so do ids such as `admin` or `1042`.
 */
export function replaceVolatile(text: string, blank: (found: Volatile) => string): string {
  const id = (word: string): string => blank({ kind: 'id', text: word });
  return text
    .replace(UUID, id)
    .replace(DRAWN_PORT, id)
    .replace(TEMPORARY_FOLDER, id)
    .replace(DATE, (date) => blank({ kind: 'date', text: date }))
    .replace(NAMED, (whole, label: string, word: string) =>
      /\d/.test(word) && !/^(uu)?id/i.test(label) ? label + id(word) : whole,
    )
    .replace(WORD, (word) => (isId(word) ? id(word) : word));
}

export const datesIn = (text: string): string[] => text.match(DATE) ?? [];

export const withoutTimeOfDay = (date: string): string => date.replace(CLOCK, '');
