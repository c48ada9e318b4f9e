import { flatMapInSteps, mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import { blindSpotsIn } from '../../blind-spots.js';
import type { TextReply, TextResponse } from '../../text-bodies.js';
import { CUT_SHORT, troubleOf, unreadable, worstOf, type Trouble } from '../../trouble.js';
import type { ToolCall } from '../../types.js';
import { usageOf, withUsageAdded, type Counters } from '../../usage.js';
import { hasMisshapenCalls, readCall } from '../chat/calls.js';
import { troubleOfFinish } from '../chat/envelope.js';

const COUNTERS: Counters = { input: ['prompt_eval_count'], output: ['eval_count'], parts: {} };
const CALLS = ['message', 'tool_calls'];
const CALL_PLACE = /^message\.tool_calls(\.\d+)?$/;
const CONTEXT_CURE =
  'Raise options.num_ctx or OLLAMA_CONTEXT_LENGTH. In a trial Siskin stops Ollama from dropping messages, since one may be the attack.';

export interface OllamaReply extends TextReply {
  /** The whole reply as one assistant message, in JSON. */
  turn(): string;
}

interface Line {
  json: JsonText;
  value: JsonObject;
  message: JsonObject;
  calls: { raw: string; call: ToolCall }[];
}

/** A whole reply is read as a stream of one line. */
export function* readOllamaReply({ status, contentType, body }: TextResponse, isStreamed: boolean): Steps<OllamaReply> {
  const texts = isStreamed && status === 200 ? body.split(/[\r\n]/).filter((line) => line.trim() !== '') : [body];
  const lines: Line[] = [];
  for (const text of texts) lines.push(yield* lineOf(text));
  const last = lines.at(-1)?.value ?? {};
  const calls = lines.flatMap((line) => line.calls);
  const joined = (key: string): string => lines.map(({ message }) => stringOf(message[key])).join('');
  const trouble =
    status === 200
      ? worstOf([
          ...(yield* troublesIn(lines)),
          last.done === true ? troubleOfFinish(stringOf(last.done_reason), calls.length > 0) : CUT_SHORT,
        ])
      : troubleOf(last.error ?? body, status);
  const { failure } = trouble;

  return {
    text: joined('content'),
    calls: calls.map(({ call }) => call),
    usage: COUNTERS.input[0] in last || COUNTERS.output[0] in last ? usageOf(last, COUNTERS) : undefined,
    model: stringOf(last.model) || undefined,
    ...trouble,
    ...(failure &&
      /context (length|size)/.test(failure.quote ?? '') && { failure: { ...failure, cure: CONTEXT_CURE } }),
    turn() {
      const message = { role: 'assistant', content: joined('content'), thinking: joined('thinking') || undefined };
      const entries = calls.map(({ raw }) => raw);
      return new JsonText(JSON.stringify(message)).append(['tool_calls'], entries).text;
    },
    *render(withheld, hiddenUsage) {
      if (withheld.size === 0 && !hiddenUsage) return { contentType, body };
      let shown = 0;
      const rewritten: string[] = [];
      for (const { json, calls: own } of lines) {
        const kept = yield* flatMapInSteps(own, ({ raw, call }) =>
          withheld.has(call) ? [] : [numbered(raw, shown++)],
        );
        yield;
        const edited = kept.length > 0 ? json.setRaw(CALLS, `[${kept.join(',')}]`) : json.remove(CALLS);
        rewritten.push(withUsageAdded(edited, [], COUNTERS, hiddenUsage).text + (isStreamed ? '\n' : ''));
      }
      return { contentType, body: rewritten.join('') };
    },
  };
}

function* lineOf(text: string): Steps<Line> {
  yield;
  const [json, value] = [new JsonText(text), objectOf(parseJson(text))];
  const message = objectOf(value.message);
  yield;
  const calls = yield* mapInSteps(Array.isArray(message.tool_calls) ? json.rawItems(CALLS) : [], (raw) => {
    const call = readCall(parseJson(raw));
    // The source text keeps integers that parsing would round.
    const written = new JsonText(raw).raw(['function', 'arguments']);
    return { raw, call: written?.startsWith('{') ? { ...call, arguments: written } : call };
  });
  return { json, value, message, calls };
}

function* troublesIn(lines: readonly Line[]): Steps<Trouble[]> {
  const troubles: Trouble[] = [];
  for (const line of lines) {
    if (line.value.error) troubles.push(troubleOf(line.value.error, 200));
    if (!isRegular(line, line === lines.at(-1))) troubles.push(unreadable(line.json.text));
    troubles.push(...(yield* blindSpotsIn(line.json.text, (path) => CALL_PLACE.test(path))));
  }
  return troubles;
}

/** The JavaScript client stops reading at `done`, and others go on, so nothing may follow it. */
const isRegular = ({ value, message, calls }: Line, isLast: boolean): boolean =>
  (isObject(value.message) || Boolean(value.error) || value.done === true) &&
  (isLast || !value.done) &&
  typeof (message.content ?? '') === 'string' &&
  !hasMisshapenCalls(message) &&
  calls.every(({ call }) => call.name !== '' && !call.freeform);

function numbered(raw: string, index: number): string {
  const json = new JsonText(raw);
  return json.get(['function', 'index']) === undefined ? raw : json.set(['function', 'index'], index).text;
}
