import { oneStep, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import { contentText } from '../../content.js';
import { troubleOf, unreadable, worstOf, type Trouble } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import type { ToolCall } from '../../types.js';
import { usageOf, withUsageAdded } from '../../usage.js';
import { callsOf, hasMisshapenCalls } from './calls.js';
import { COUNTERS, finishOf, troubleOfFinish, withPlainFinish } from './envelope.js';
import type { ChatReply } from './reply.js';

export function* readWholeChatReply({ status, contentType, body }: TextResponse): Steps<ChatReply> {
  yield;
  const whole = objectOf(parseJson(body));
  yield;
  const choices = arrayOf(whole.choices).map(objectOf);
  const messages = choices.map((choice) => objectOf(choice.message));
  const callsByChoice = messages.map((message, choice) =>
    callsOf(message).map((call): ToolCall => (choice > 0 ? { ...call, choice } : call)),
  );
  const calls = callsByChoice.flat();
  return {
    text: messages.map((message) => contentText(message.content, '') + stringOf(message.refusal)).join('\n'),
    calls,
    usage: usageOf(whole.usage, COUNTERS),
    model: stringOf(whole.model) || undefined,
    ...(status === 200 ? troubleInside(whole, choices, calls) : troubleOf(whole.error ?? body, status)),
    replay: () => ({
      turn: new JsonText(new JsonText(body).raw(['choices', 0, 'message']) ?? '{}').set(['role'], 'assistant').text,
      legacy: isObject(messages[0]?.function_call),
    }),
    render: (withheld, hiddenUsage) =>
      oneStep(() => {
        let json = new JsonText(body);
        callsByChoice.forEach((own, position) => {
          if (own.some((call) => withheld.has(call))) json = withoutCalls(json, position, own, withheld);
        });
        return { contentType, body: withUsageAdded(json, ['usage'], COUNTERS, hiddenUsage).text };
      }),
  };
}

function troubleInside(whole: JsonObject, choices: JsonObject[], calls: ToolCall[]): Trouble {
  const errors = [whole, ...choices].flatMap(({ error }) => (error ? [troubleOf(error, 200)] : []));
  const finishes = choices.map((choice) => troubleOfFinish(finishOf(choice), calls.length > 0));
  const trouble = worstOf([...errors, ...finishes]);
  const isBlank = choices.length === 0 || choices.some(({ message }) => !isObject(message));
  const misshapen =
    (isBlank && trouble.filtered === undefined) ||
    !Array.isArray(whole.choices ?? []) ||
    choices.some(({ message }) => hasMisshapenCalls(objectOf(message))) ||
    calls.some((call) => !call.name);
  return misshapen ? worstOf([trouble, unreadable('it is not a chat completion')]) : trouble;
}

function withoutCalls(reply: JsonText, position: number, calls: ToolCall[], withheld: ReadonlySet<ToolCall>): JsonText {
  const message = ['choices', position, 'message'];
  const listed = reply.rawItems([...message, 'tool_calls']);
  const kept = listed.filter((_, index) => !withheld.has(calls[index] as ToolCall));
  let json =
    kept.length > 0
      ? reply.splice([...message, 'tool_calls'], 0, listed.length, kept)
      : reply.remove([...message, 'tool_calls']);
  const legacy = calls[listed.length];
  if (legacy && withheld.has(legacy)) json = json.remove([...message, 'function_call']);
  if (calls.some((call) => !withheld.has(call))) return json;
  return withPlainFinish(json.set([...message, 'content'], json.get([...message, 'content']) ?? ''), position);
}
