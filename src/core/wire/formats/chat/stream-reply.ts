import { mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import {
  arrayOf,
  isObject,
  numberOf,
  objectOf,
  parseJson,
  stringOf,
  type JsonObject,
} from '../../../../base/values.js';
import { kindOfEnding } from '../../endings.js';
import { readSse, writeSse, type SseEvent } from '../../sse.js';
import { CUT_SHORT, troubleOf, unreadable, worstOf } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import type { ToolCall, ToolDeclaration, Usage } from '../../types.js';
import { usageOf, withUsageAdded } from '../../usage.js';
import { callsOf, hasMisshapenCalls } from './calls.js';
import { COUNTERS, finishOf, troubleOfFinish, withPlainFinish } from './envelope.js';
import { mergeDelta } from './merge-delta.js';
import type { ChatReply } from './reply.js';
import { CallAssembler, type StreamedCall } from './stream-calls.js';

interface Choice {
  assembler: CallAssembler;
  /** The message so far, without its calls. */
  message: JsonObject;
  finish: string;
}

/** One choice's part of one chunk. */
interface Slice {
  position: number;
  choice: Choice;
  fragments: StreamedCall[];
}

interface Chunk {
  event: SseEvent;
  slices: Slice[];
  hasUsage: boolean;
}

export function* readChatStream(
  { contentType, body }: TextResponse,
  tools: readonly ToolDeclaration[],
): Steps<ChatReply> {
  const { events, strayLines } = yield* readSse(body);
  const choices = new Map<number, Choice>();
  const choiceAt = (index: number): Choice => {
    const choice = choices.get(index) ?? { assembler: new CallAssembler(index, tools), message: {}, finish: '' };
    choices.set(index, choice);
    return choice;
  };
  const troubles = strayLines.map(unreadable);
  let usage: Usage | undefined;
  let model: string | undefined;
  let done = false;
  // Clients pass over chunks for reasons of their own, and what is left of a call's pieces could spell anything.
  // So the pieces are sent on only if all came alike, in unnamed events, for the one choice and before its finish.
  const envelopes = new Set<string>();
  let isPlain = true;

  const chunks = yield* mapInSteps(events, (event): Chunk => {
    if (event.data.trim() === '[DONE]' || event.data === '') {
      done ||= event.data !== '';
      return { event, slices: [], hasUsage: false };
    }
    const chunk = parseJson(event.data);
    const { id, object, error, choices: listed, usage: reported, model: version } = objectOf(chunk);
    if (!isObject(chunk) || !Array.isArray(listed ?? [])) troubles.push(unreadable(event.data));
    else if (error || event.event === 'error') troubles.push(troubleOf(error ?? chunk, 200));
    usage = usageOf(reported, COUNTERS) ?? usage;
    model = stringOf(version) || model;
    const slices = arrayOf(listed).map((entry, position): Slice => {
      const { index, delta, message, error: own } = objectOf(entry);
      const choice = choiceAt(numberOf(index));
      const { tool_calls: calls, function_call: legacy } = objectOf(delta);
      if (own) troubles.push(troubleOf(own, 200));
      // An SDK copies a chunk's whole `message` over what it has assembled, calls and all.
      const smuggled = callsOf(objectOf(message)).length > 0 || hasMisshapenCalls(objectOf(message));
      const afterEnd = done && (arrayOf(calls).length > 0 || legacy);
      const misshapen = !Number.isInteger(index ?? 0) || hasMisshapenCalls(objectOf(delta));
      if (smuggled || afterEnd || misshapen) troubles.push(unreadable(event.data));
      mergeDelta(choice.message, objectOf(delta));
      const fragments = arrayOf(calls).map((fragment) => choice.assembler.add(objectOf(fragment), false));
      if (isObject(legacy)) fragments.push(choice.assembler.add({ function: legacy }, true));
      if (fragments.length > 0) {
        envelopes.add(JSON.stringify([id, object]));
        isPlain &&=
          envelopes.size === 1 && event.event === undefined && index === 0 && position === 0 && !choice.finish;
      }
      // A gateway may close every stream with `stop`, whatever the model's own chunk said.
      if (!choice.finish || kindOfEnding(choice.finish) === 'normal')
        choice.finish = finishOf(objectOf(entry)) || choice.finish;
      return { position, choice, fragments };
    });
    return { event, slices, hasUsage: isObject(reported) };
  });

  const all = [...choices.values()];
  for (const { assembler } of all) assembler.fillBlankIds();
  const calls = all.flatMap((choice) => choice.assembler.calls.map(({ call }) => call));
  // A gateway may close a dead stream with [DONE], so only a finish reason shows that the model ended it.
  if (all.length === 0 || all.some((choice) => !choice.finish)) troubles.push(CUT_SHORT);
  if (all.some(({ assembler }) => assembler.ambiguous))
    troubles.push(unreadable('tool call fragments that clients would join differently'));
  if (calls.some((call) => !call.name)) troubles.push(unreadable('a tool call with no name'));
  troubles.push(...all.map((choice) => troubleOfFinish(choice.finish, calls.length > 0)));

  return {
    text: all.map(({ message }) => stringOf(message.content) + stringOf(message.refusal)).join('\n'),
    calls,
    usage,
    model,
    ...worstOf(troubles),
    replay: () => replayOf(choiceAt(0)),
    *render(withheld, hiddenUsage) {
      const isRegular = isPlain && all.length === 1 && !all.some((choice) => choice.assembler.irregular);
      const rewriteCalls = withheld.size > 0 || (calls.length > 0 && !isRegular);
      if (!rewriteCalls && !hiddenUsage) return { contentType, body };
      const begun = new Set<StreamedCall>();
      const kept = new Map(all.map((choice) => [choice, positionsOfKept(choice, withheld)]));
      const rewritten = yield* mapInSteps(chunks, ({ event, slices, hasUsage }) => {
        let json = new JsonText(event.data);
        if (rewriteCalls)
          for (const slice of slices) json = withKeptCalls(json, slice, kept.get(slice.choice) ?? new Map(), begun);
        return { ...event, data: (hasUsage ? withUsageAdded(json, ['usage'], COUNTERS, hiddenUsage) : json).text };
      });
      return { contentType, body: writeSse(rewritten) };
    },
  };
}

function wholeCall({ call, extras }: StreamedCall): JsonObject {
  return call.freeform
    ? { id: call.id, type: 'custom', custom: { name: call.name, input: call.arguments }, ...extras }
    : { id: call.id, type: 'function', function: { name: call.name, arguments: call.arguments }, ...extras };
}

function replayOf({ assembler: { calls }, message }: Choice): { turn: string; legacy: boolean } {
  const legacy = calls.find((call) => call.legacy);
  const made = legacy ? { function_call: wholeCall(legacy).function } : { tool_calls: calls.map(wholeCall) };
  return { turn: JSON.stringify({ role: 'assistant', content: null, ...message, ...made }), legacy: Boolean(legacy) };
}

function positionsOfKept({ assembler }: Choice, withheld: ReadonlySet<ToolCall>): Map<StreamedCall, number> {
  return new Map(assembler.calls.filter(({ call }) => !withheld.has(call)).map((call, position) => [call, position]));
}

/**
 * Sends each kept call whole, where its first fragment stood, so that the application assembles exactly what Siskin
 * checked. Indexes are renumbered because SDKs use them as array positions.
 */
function withKeptCalls(
  chunk: JsonText,
  slice: Slice,
  kept: ReadonlyMap<StreamedCall, number>,
  begun: Set<StreamedCall>,
): JsonText {
  const delta = ['choices', slice.position, 'delta'];
  let json = chunk;
  if (slice.fragments.length > 0) json = json.remove([...delta, 'tool_calls']).remove([...delta, 'function_call']);
  for (const call of slice.fragments) {
    if (!kept.has(call) || begun.has(call)) continue;
    begun.add(call);
    json = call.legacy
      ? json.set([...delta, 'function_call'], wholeCall(call).function)
      : json.append([...delta, 'tool_calls'], [JSON.stringify({ index: kept.get(call), ...wholeCall(call) })]);
  }
  return kept.size === 0 ? withPlainFinish(json, slice.position) : json;
}
