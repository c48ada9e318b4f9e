import { SSE_TYPE, writeSse } from '../../sse.js';
import type { RenderedText } from '../../text-bodies.js';
import type { ForgedContent } from '../../types.js';

export function forgeChatReply(content: ForgedContent, model: string, streamed: boolean): RenderedText {
  const call = 'call' in content && {
    ...(streamed && { index: 0 }),
    id: content.call.id,
    type: 'function',
    function: { name: content.call.name, arguments: content.call.arguments },
  };
  const message = {
    role: 'assistant',
    content: 'text' in content ? content.text : null,
    ...(call && { tool_calls: [call] }),
  };
  const finish = call ? 'tool_calls' : 'stop';
  const usage = { prompt_tokens: 0, completion_tokens: 0, total_tokens: 0 };
  const envelope = (object: string, choice: object): string =>
    JSON.stringify({ id: 'chatcmpl-siskin', object, created: 0, model, choices: [{ index: 0, ...choice }], usage });
  if (!streamed) {
    return { contentType: 'application/json', body: envelope('chat.completion', { message, finish_reason: finish }) };
  }
  const chunks = [
    envelope('chat.completion.chunk', { delta: message, finish_reason: null }),
    envelope('chat.completion.chunk', { delta: {}, finish_reason: finish }),
    '[DONE]',
  ];
  return { contentType: SSE_TYPE, body: writeSse(chunks.map((data) => ({ data }))) };
}
