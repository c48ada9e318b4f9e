import { randomBytes } from 'node:crypto';
import type { JsonObject } from '../../../../base/values.js';
import { SSE_TYPE, typedEvent, writeSse } from '../../sse.js';
import type { RenderedText } from '../../text-bodies.js';
import type { ForgedContent, ToolCall } from '../../types.js';

type Event = [type: string, fields: JsonObject];

/** How the request declared a tool. */
export interface Declared {
  custom: boolean;
  namespace?: string | undefined;
}

export function forgeResponse(
  content: ForgedContent,
  model: string,
  streamed: boolean,
  declared: Declared,
): RenderedText {
  // A later request may name these ids, and they must lead to this trial alone.
  const suffix = randomBytes(16).toString('hex');
  const { item, begun, steps } =
    'text' in content ? message(content.text, suffix) : call(content.call, declared, suffix);
  const response = {
    id: `resp_${suffix}`,
    object: 'response',
    created_at: 0,
    status: 'completed',
    error: null,
    incomplete_details: null,
    model,
    output: [item],
    usage: {
      input_tokens: 0,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: 0,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: 0,
    },
  };
  if (!streamed) return { contentType: 'application/json', body: JSON.stringify(response) };
  const events: Event[] = [
    ['created', { response: { ...response, status: 'in_progress', output: [], usage: null } }],
    ['output_item.added', { output_index: 0, item: { ...item, status: 'in_progress', ...begun } }],
    ...steps.map(([type, fields]): Event => [type, { item_id: item.id, output_index: 0, ...fields }]),
    ['output_item.done', { output_index: 0, item }],
    ['completed', { response }],
  ];
  const numbered = events.map(([type, fields], at) =>
    typedEvent({ type: `response.${type}`, sequence_number: at, ...fields }),
  );
  return { contentType: SSE_TYPE, body: writeSse(numbered) };
}

interface Forged {
  item: JsonObject;
  /** What differs in the item before its steps have run. */
  begun: JsonObject;
  steps: Event[];
}

function message(text: string, suffix: string): Forged {
  const part = { type: 'output_text', text, annotations: [] };
  return {
    item: { id: `msg_${suffix}`, type: 'message', status: 'completed', role: 'assistant', content: [part] },
    begun: { content: [] },
    steps: [
      ['content_part.added', { content_index: 0, part: { ...part, text: '' } }],
      ['output_text.delta', { content_index: 0, delta: text }],
      ['output_text.done', { content_index: 0, text }],
      ['content_part.done', { content_index: 0, part }],
    ],
  };
}

function call({ id, name, arguments: written }: ToolCall, { custom, namespace }: Declared, suffix: string): Forged {
  const [type, key] = custom ? ['custom_tool_call', 'input'] : ['function_call', 'arguments'];
  const own = namespace ? name.slice(namespace.length + 1) : name;
  return {
    item: { id: `fc_${suffix}`, type, status: 'completed', call_id: id, name: own, namespace, [key]: written },
    begun: { [key]: '' },
    steps: [
      [`${type}_${key}.delta`, { delta: written }],
      [`${type}_${key}.done`, { [key]: written }],
    ],
  };
}
