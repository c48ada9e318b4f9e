import { JsonText } from '../../base/json-text.js';
import { arrayOf, isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../base/values.js';
import type { ProviderResponse, ToolCall } from '../types.js';
import { callsOf, contentText, hasMisshapenCalls } from './content.js';
import { troubleOf, troubleOfFinish, usageOf, withPlainFinish, withUsageAdded, type Trouble } from './envelope.js';
import type { ChatReply } from './reply.js';

export function readWholeChatReply({ status, contentType, body }: ProviderResponse): ChatReply {
  const whole = objectOf(parseJson(body));
  const choices = arrayOf(whole.choices).map(objectOf);
  const messages = choices.map((choice) => objectOf(choice.message));
  const callsByChoice = messages.map((message, choice) =>
    callsOf(message).map((call): ToolCall => (choice > 0 ? { ...call, choice } : call)),
  );
  const calls = callsByChoice.flat();
  return {
    text: messages.map((message) => contentText(message.content, '') + stringOf(message.refusal)).join('\n'),
    calls,
    usage: usageOf(whole.usage),
    model: stringOf(whole.model) || undefined,
    ...(status === 200 ? troubleInside(whole, choices, calls) : troubleOf(whole.error ?? body, status)),
    replay: () => ({
      turn: new JsonText(new JsonText(body).raw(['choices', 0, 'message']) ?? '{}').set(['role'], 'assistant').text,
      legacy: isObject(messages[0]?.function_call),
    }),
    render(withheld, hiddenUsage) {
      let json = new JsonText(body);
      callsByChoice.forEach((own, position) => {
        if (own.some((call) => withheld.has(call))) json = withoutCalls(json, position, own, withheld);
      });
      return { contentType, body: withUsageAdded(json, hiddenUsage).text };
    },
  };
}

function troubleInside(whole: JsonObject, choices: JsonObject[], calls: ToolCall[]): Trouble {
  const error = whole.error ?? choices.find((choice) => choice.error)?.error;
  if (error) return troubleOf(error, 200);
  const finishes = choices.map((choice) => troubleOfFinish(stringOf(choice.finish_reason), calls.length > 0));
  const trouble = Object.assign({}, ...finishes) as Trouble;
  const unreadable = ({ message }: JsonObject): boolean =>
    isObject(message) ? hasMisshapenCalls(message) : !trouble.filtered;
  if (choices.length === 0 || choices.some(unreadable) || calls.some((call) => !call.name)) {
    return { failure: 'the provider sent a reply that is not a chat completion' };
  }
  return trouble;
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
