import { flatMapInSteps, mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText, type JsonPath } from '../../../../base/json-text.js';
import {
  arrayOf,
  isObject,
  numberOf,
  objectOf,
  parseJson,
  stringOf,
  type JsonObject,
} from '../../../../base/values.js';
import { withoutBlindSpots, type CallPlaces } from '../../blind-spots.js';
import { endedOddly } from '../../endings.js';
import { troubleOf, unreadable, worstOf, type Trouble } from '../../trouble.js';
import type { TextReply, TextResponse } from '../../text-bodies.js';
import type { Usage } from '../../types.js';
import { usageOf, withUsageAdded, type Counters } from '../../usage.js';
import { Candidate, FILTERS, type Part } from './candidate.js';
import type { EnumReader } from './enums.js';
import { readChunks, writeChunks } from './framing.js';
import { field } from './keys.js';
import { isSpoken, reportedCalls } from './parts.js';

const COUNTERS: Counters = {
  input: ['promptTokenCount', 'toolUsePromptTokenCount'],
  output: ['candidatesTokenCount', 'thoughtsTokenCount'],
  total: 'totalTokenCount',
  parts: { cached: ['cachedContentTokenCount'], reasoning: ['thoughtsTokenCount'] },
};

export interface GeminiReply extends TextReply {
  /** The parts of the first candidate. */
  readonly parts: readonly Part[];
}

interface Chunk {
  text: string;
  value: JsonObject;
  /** What each of the chunk's candidates holds. A gap is a piece of an earlier part. */
  slices: { path: JsonPath; parts: (Part | undefined)[]; finishes: boolean }[];
}

const PLACES: CallPlaces = {
  whole: /^(\d+\.)?candidates\.\d+\.content\.parts\.\d+\.function(Call|_call)$/,
  event: /:candidates\.\d+\.content\.parts\.\d+\.function(Call|_call)$/,
};

export function* readGeminiReply(response: TextResponse, nameOf: EnumReader): Steps<GeminiReply> {
  return yield* withoutBlindSpots(yield* readCandidates(response, nameOf), response, PLACES);
}

function* readCandidates({ status, contentType, body }: TextResponse, nameOf: EnumReader): Steps<GeminiReply> {
  const { framing, chunks: texts, troubles } = yield* readChunks(body);
  const byIndex = new Map<number, Candidate>();
  const chunks: Chunk[] = [];
  for (const text of texts) chunks.push(yield* readChunk(text, byIndex, troubles, nameOf));
  const candidates = [...byIndex.values()];
  const lastOf = (key: string): unknown => field(chunks.findLast(({ value }) => field(value, key))?.value, key);
  yield;
  const blocked = nameOf('block', field(lastOf('promptFeedback'), 'blockReason'));
  if (FILTERS.test(blocked)) troubles.push({ filtered: `the prompt was blocked for ${blocked}` });
  else if (candidates.length === 0)
    troubles.push(blocked ? endedOddly(`the block reason ${blocked}`, false) : unreadable('it has no candidate'));
  const spoken = ({ parts }: Candidate): string =>
    parts.map(({ value }) => (isSpoken(value) ? stringOf(value.text) : '')).join('');

  return {
    parts: byIndex.get(0)?.parts ?? [],
    text: candidates.map(spoken).join('\n'),
    calls: [
      ...candidates.flatMap(({ parts }) => parts.flatMap(({ call }) => call ?? [])),
      ...(yield* flatMapInSteps(chunks, ({ value }) => arrayOf(value.candidates).flatMap(reportedCalls))),
    ],
    usage: usageOf(lastOf('usageMetadata'), COUNTERS),
    model: stringOf(lastOf('modelVersion')) || undefined,
    ...(status === 200
      ? worstOf([...troubles, ...candidates.flatMap((candidate) => candidate.troubles)])
      : troubleOf(lastOf('error') ?? body, status)),
    *render(withheld, hiddenUsage) {
      if (withheld.size === 0 && !hiddenUsage && !candidates.some(({ pieced }) => pieced)) return { contentType, body };
      const kept = new Map(candidates.flatMap((candidate) => [...candidate.keptParts(withheld)]));
      const rewritten = yield* flatMapInSteps(
        chunks,
        (chunk) => rewrite(chunk, kept, hiddenUsage, chunk === chunks.at(-1)) ?? [],
      );
      return { ...writeChunks(framing, rewritten), contentType };
    },
  };
}

function* readChunk(
  text: string,
  candidates: Map<number, Candidate>,
  troubles: Trouble[],
  nameOf: EnumReader,
): Steps<Chunk> {
  yield;
  const json = new JsonText(text);
  const parsed = parseJson(text);
  const value = objectOf(parsed);
  if (value.error) troubles.push(troubleOf(value.error, 200));
  if (!isObject(parsed) || !Array.isArray(value.candidates ?? [])) troubles.push(unreadable(text));
  const slices: Chunk['slices'] = [];
  for (const [position, entry] of arrayOf(value.candidates).entries()) {
    yield;
    const { index, content } = objectOf(entry);
    const choice = numberOf(index ?? position);
    const candidate = candidates.get(choice) ?? new Candidate(choice);
    candidates.set(choice, candidate);
    if (!isObject(content ?? {}) || !Array.isArray(objectOf(content).parts ?? [])) troubles.push(unreadable(text));
    const finish = nameOf('finish', field(entry, 'finishReason'));
    if (finish && ['', 'STOP'].includes(candidate.finish)) candidate.finish = finish;
    const path = ['candidates', position, 'content', 'parts'];
    const parts = yield* mapInSteps(json.rawItems(path), (raw) => candidate.add(raw));
    slices.push({ path, parts, finishes: finish !== '' });
  }
  return { text, value, slices };
}

/** The SDK's chat forgets a whole exchange if one chunk has no parts, so an emptied chunk is dropped or padded. */
function rewrite(
  chunk: Chunk,
  kept: ReadonlyMap<Part, string>,
  hiddenUsage: Usage | undefined,
  isLast: boolean,
): string | undefined {
  let json = withUsageAdded(new JsonText(chunk.text), ['usageMetadata'], COUNTERS, hiddenUsage);
  let matters = isLast || chunk.slices.length === 0;
  for (const { path, parts, finishes } of chunk.slices) {
    const left = parts.flatMap((part) => (part && kept.get(part)) ?? []);
    matters ||= finishes || left.length > 0 || parts.length === 0;
    if (parts.length > 0) json = json.setRaw(path, `[${left.join(',') || '{"text":""}'}]`);
  }
  return matters ? json.text : undefined;
}
