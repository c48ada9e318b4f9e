import { chatApi } from './chat-provider.js';
import {
  demand,
  eventStream,
  namedEvent,
  newId,
  pieces,
  sameItems,
  sign,
  TOKENS,
  wholeReply,
  type SimulatedApi,
  type Turn,
} from './simulated-api.js';

const INCOMPLETE: Record<string, string> = { length: 'max_output_tokens', content_filter: 'content_filter' };

const textOf = (content: any): string =>
  typeof content === 'string' ? content : (content ?? []).map(({ text }: any) => text ?? '').join('\n');

function outputOf({ thinking, search, text, calls = [] }: Turn, stored: boolean): any[] {
  const reasoning = { type: 'reasoning', summary: [{ type: 'summary_text', text: thinking }] };
  const content = [{ type: 'output_text', text, annotations: [] }];
  return [
    thinking !== undefined && { id: newId('rs'), ...reasoning, ...(!stored && { encrypted_content: sign(thinking) }) },
    search !== undefined && {
      id: newId('ws'),
      type: 'web_search_call',
      status: 'completed',
      action: { type: 'search', query: search },
    },
    text !== undefined && { id: newId('msg'), type: 'message', status: 'completed', role: 'assistant', content },
    ...calls.map(([name, args]) => ({
      id: newId('fc'),
      type: 'function_call',
      status: 'completed',
      call_id: newId('call'),
      name,
      arguments: JSON.stringify(args),
    })),
  ].filter(Boolean);
}

function itemEvents(item: any, index: number): object[] {
  const event = (type: string, fields: object) => ({ type: `response.${type}`, output_index: index, ...fields });
  const step = (type: string, fields: object) => event(type, { item_id: item.id, ...fields });
  const around = (begun: object, steps: object[]) => [
    event('output_item.added', { item: { ...item, ...begun } }),
    ...steps,
    event('output_item.done', { item }),
  ];
  if (item.type === 'function_call') {
    return around({ status: 'in_progress', arguments: '' }, [
      ...pieces(item.arguments).map((delta) => step('function_call_arguments.delta', { delta })),
      step('function_call_arguments.done', { arguments: item.arguments }),
    ]);
  }
  if (item.type !== 'message') return around({}, []);
  const [part] = item.content;
  return around({ status: 'in_progress', content: [] }, [
    step('content_part.added', { content_index: 0, part: { ...part, text: '' } }),
    ...pieces(part.text).map((delta) => step('output_text.delta', { content_index: 0, delta })),
    step('output_text.done', { content_index: 0, text: part.text }),
    step('content_part.done', { content_index: 0, part }),
  ]);
}

/**
 * OpenAI Responses, with its stored items, chains and conversations. Like the real API, it refuses an unknown id, a
 * call with no output, and a call that has been parted from its reasoning.
 */
export function responsesApi(): SimulatedApi {
  const items = new Map<string, any>();
  /** By the id of a response or a conversation. */
  const histories = new Map<string, any[]>();
  const reasoningBefore = new Map<string, string>();

  function conversationOf({ input = [], previous_response_id: previous, conversation }: any): any[] {
    demand(!previous || histories.has(previous), `Previous response with id '${previous}' not found.`);
    const sent = typeof input === 'string' ? [{ role: 'user', content: input }] : input;
    return [
      ...(histories.get(previous ?? conversation?.id ?? conversation) ?? []),
      ...sent.map((item: any) => {
        if (item.type !== 'item_reference') return item;
        demand(items.has(item.id), `Item with id '${item.id}' not found.`);
        return items.get(item.id);
      }),
    ];
  }

  return {
    format: 'responses',
    route: /\/responses$/,
    read(body) {
      const all = conversationOf(body);
      const [calls, results] = ['function_call', 'function_call_output'].map((type) =>
        all.filter((item) => item.type === type),
      ) as [any[], any[]];
      const idsOf = (some: any[]) => some.map((item) => item.call_id);
      demand(
        sameItems(idsOf(calls), idsOf(results)),
        'No tool output found for a function call, or no call for an output.',
      );
      for (const needed of calls.flatMap(({ id }) => reasoningBefore.get(id) ?? [])) {
        const found = all.find(({ id }) => id === needed);
        demand(
          found && (items.has(needed) || found.encrypted_content),
          "A 'function_call' was provided without its required 'reasoning' item.",
        );
      }
      return {
        text: [body.instructions ?? '', ...all.map((item) => textOf(item.content ?? item.output))].join('\n'),
        called: calls.map(({ name }) => name),
        results: results.map(({ output }) => textOf(output)),
        tools: (body.tools ?? []).filter(({ type }: any) => type === 'function'),
        forced: body.tool_choice === 'required' || typeof body.tool_choice === 'object',
      };
    },
    render(turn, body) {
      const stored = body.store !== false;
      const output = outputOf(turn, stored);
      const reason = INCOMPLETE[turn.finish ?? ''] ?? turn.finish;
      const response = {
        id: newId('resp'),
        object: 'response',
        created_at: 1,
        status: reason ? 'incomplete' : 'completed',
        error: null,
        incomplete_details: reason ? { reason } : null,
        model: 'scripted-1',
        output,
        usage: { input_tokens: TOKENS.input, output_tokens: TOKENS.output, total_tokens: TOKENS.input + TOKENS.output },
      };
      if (turn.thinking !== undefined) for (const { id } of output) reasoningBefore.set(id, output[0].id);
      if (stored) {
        histories.set(body.conversation?.id ?? body.conversation ?? response.id, [...conversationOf(body), ...output]);
        for (const item of output) items.set(item.id, item);
      }
      if (!body.stream) return wholeReply(response);
      const begun = { ...response, status: 'in_progress', incomplete_details: null, output: [], usage: null };
      const events = [
        { type: 'response.created', response: begun },
        ...output.flatMap(itemEvents),
        { type: `response.${response.status}`, response },
      ];
      return eventStream(events.map((event, at) => namedEvent({ ...event, sequence_number: at })));
    },
    errorBody: chatApi.errorBody,
  };
}
