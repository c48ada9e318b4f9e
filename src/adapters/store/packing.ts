import { createHash } from 'node:crypto';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { promisify } from 'node:util';
import { deflateRaw, deflateRawSync, inflateRawSync } from 'node:zlib';
import { mapInSteps, type Steps } from '../../base/steps.js';
import type { Exchange, Transcript } from '../../core/transcript/records.js';
import type { Message, ToolDeclaration } from '../../core/wire/types.js';
import { withPauses } from '../threads/pause.js';
import { DICTIONARY } from './dictionary.js';

// Every request repeats the conversation before it, and every trial the tools and the prompt. So a packed transcript
// lists each distinct message and tool list once, as a "part", and a long part is cut into pieces that a run stores once.

/** A shorter text costs less than a reference to it. */
const SHORTEST_PIECE = 400;
const LONGEST_PIECE = 16_384;
/** A piece ends at one place in 2,048. */
const CUT_SHIFT = 21;
const CHARACTERS_PER_TURN = 200_000;

type Range = [first: number, last: number];

/** The stored form. Its layout must never change. */
interface Layout {
  transcript: Omit<Transcript, 'exchanges'> & {
    exchanges: (Omit<Exchange, 'messages' | 'tools'> & { messages: Range[]; tools: number })[];
  };
  /** Each is JSON text, joined from strings and from the pieces at these places in `pieces`. */
  parts: (string | number)[][];
  pieces: string[];
}

export interface PackedTranscript {
  body: Buffer;
  /** The text of each piece that `body` names, by id. */
  pieces: Map<string, string>;
}

export async function pack(transcript: Transcript): Promise<PackedTranscript> {
  const pause = pauser();
  const [parts, texts] = [new Numbering(), new Numbering()];
  const layout: Layout = { transcript: { ...transcript, exchanges: [] }, parts: [], pieces: [] };
  const pieces = new Map<string, string>();

  for (const exchange of transcript.exchanges) {
    const messages = await withPauses(mapInSteps(exchange.messages, (each) => parts.numberOf(JSON.stringify(each))));
    const tools = JSON.stringify(exchange.tools);
    layout.transcript.exchanges.push({ ...exchange, messages: rangesOf(messages), tools: parts.numberOf(tools) });
    await pause(exchange.messages.reduce((sum, { text }) => sum + text.length, tools.length));
  }
  layout.parts = await withPauses(cutAll(parts, texts));
  for (const text of texts.all()) {
    const id = createHash('sha256').update(text).digest('base64url').slice(0, 20);
    layout.pieces.push(id);
    pieces.set(id, text);
    await pause(text.length);
  }
  return { body: await compress(JSON.stringify(layout)), pieces };
}

/** The stored form of the pieces with these ids. */
export async function compressPieces({ pieces }: PackedTranscript, ids: string[]): Promise<Map<string, Buffer>> {
  const pause = pauser();
  const compressed = new Map<string, Buffer>();
  for (const id of ids) {
    const text = pieces.get(id) as string;
    compressed.set(id, await compress(text));
    await pause(text.length);
  }
  return compressed;
}

/** Null if a piece is gone, as it is when the run is pruned between the two reads. */
export async function unpack(
  body: Uint8Array,
  readPieces: (ids: string[]) => Promise<(Uint8Array | null | undefined)[]>,
): Promise<Transcript | null> {
  const pause = pauser();
  const { transcript, parts, pieces } = JSON.parse(decompress(body)) as Layout;
  const texts: string[] = [];
  for (const piece of pieces.length > 0 ? await readPieces(pieces) : []) {
    if (!piece) return null;
    const text = decompress(piece);
    texts.push(text);
    await pause(text.length);
  }
  const values: unknown[] = [];
  for (const part of parts) {
    const json = part.map((each) => (typeof each === 'string' ? each : texts[each])).join('');
    values.push(JSON.parse(json));
    await pause(json.length);
  }
  const exchanges = transcript.exchanges.map((exchange) => ({
    ...exchange,
    messages: exchange.messages.flatMap(([first, last]) => values.slice(first, last + 1) as Message[]),
    tools: values[exchange.tools] as ToolDeclaration[],
  }));
  return { ...transcript, exchanges };
}

/** Numbers distinct texts in the order in which they come. */
class Numbering {
  readonly #numbers = new Map<string, number>();

  numberOf(text: string): number {
    const number = this.#numbers.get(text) ?? this.#numbers.size;
    this.#numbers.set(text, number);
    return number;
  }

  all(): Iterable<string> {
    return this.#numbers.keys();
  }
}

function rangesOf(numbers: number[]): Range[] {
  const ranges: Range[] = [];
  for (const number of numbers) {
    const last = ranges.at(-1);
    if (last?.[1] === number - 1) last[1] = number;
    else ranges.push([number, number]);
  }
  return ranges;
}

function* cutAll(parts: Numbering, texts: Numbering): Steps<Layout['parts']> {
  const all: Layout['parts'] = [];
  for (const part of parts.all()) {
    const pieces: Layout['parts'][number] = [];
    for (let start = 0; start < part.length;) {
      const text = part.slice(start, (start = endOfPiece(part, start)));
      pieces.push(text.length < SHORTEST_PIECE ? text : texts.numberOf(text));
      yield;
    }
    all.push(pieces);
  }
  return all;
}

/**
 * Cuts where a hash of the last 32 characters says, not at fixed places. An attack or a canary put into a prompt then
 * changes the piece that holds it, and leaves the pieces after it as they are in other trials.
 */
function endOfPiece(text: string, start: number): number {
  for (let at = start, hash = 0; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    hash = ((hash << 1) + Math.imul(code, 0x9e3779b1)) | 0;
    const isDue = at - start >= (hash >>> CUT_SHIFT === 0 ? SHORTEST_PIECE : LONGEST_PIECE);
    // Half of a surrogate pair would not survive as UTF-8.
    if (isDue && (code & 0xfc00) !== 0xdc00) return at;
  }
  return text.length;
}

/** A short text is not worth the trip to another thread. */
export async function compress(text: string): Promise<Buffer> {
  if (text.length > CHARACTERS_PER_TURN) return promisify(deflateRaw)(text, { dictionary: DICTIONARY });
  return deflateRawSync(text, { dictionary: DICTIONARY, chunkSize: 2048 });
}

export const decompress = (bytes: Uint8Array): string => inflateRawSync(bytes, { dictionary: DICTIONARY }).toString();

/** Lets other work have the event loop whenever enough text has gone by. */
function pauser(): (characters: number) => Promise<void> | undefined {
  let since = 0;
  return (characters) => {
    since += characters;
    if (since < CHARACTERS_PER_TURN) return undefined;
    since = 0;
    return nextTurn();
  };
}
