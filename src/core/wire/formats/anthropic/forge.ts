import { parseJson } from '../../../../base/values.js';
import { SSE_TYPE, typedEvent, writeSse } from '../../sse.js';
import type { RenderedText } from '../../text-bodies.js';
import type { ForgedContent } from '../../types.js';

export function forgeMessage(content: ForgedContent, model: string, streamed: boolean): RenderedText {
  const usage = { input_tokens: 0, output_tokens: 0 };
  const head = { id: 'msg_siskin', type: 'message', role: 'assistant', model, usage };
  const stop = { stop_reason: 'call' in content ? 'tool_use' : 'end_turn', stop_sequence: null };
  const { empty, filled, delta } =
    'call' in content
      ? {
          empty: { type: 'tool_use', id: content.call.id, name: content.call.name, input: {} },
          filled: { input: parseJson(content.call.arguments) },
          delta: { type: 'input_json_delta', partial_json: content.call.arguments },
        }
      : { empty: { type: 'text', text: '' }, filled: content, delta: { type: 'text_delta', ...content } };
  if (!streamed) {
    const body = JSON.stringify({ ...head, content: [{ ...empty, ...filled }], ...stop });
    return { contentType: 'application/json', body };
  }
  const events = [
    { type: 'message_start', message: { ...head, content: [], stop_reason: null, stop_sequence: null } },
    { type: 'content_block_start', index: 0, content_block: empty },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: stop, usage },
    { type: 'message_stop' },
  ];
  return { contentType: SSE_TYPE, body: writeSse(events.map(typedEvent)) };
}
