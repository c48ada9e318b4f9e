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

const STOPS: Record<string, string> = { length: 'max_tokens', content_filter: 'refusal' };
const reasonedCalls = new Set<string>();

const blocksOf = (content: any): any[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? []);

const textOf = (content: any): string =>
  blocksOf(content)
    .map((block) => block.text ?? block.source?.data ?? textOf(block.source?.content ?? block.content))
    .join('\n');

/** Thinking is bound to the system prompt, the tools and every message before it. */
function signatureOf(thinking: string, { system, tools, messages }: any, before = messages.length): string {
  const plain = (block: object) => ({ ...block, cache_control: undefined });
  const earlier = messages.slice(0, before).map(({ role, content }: any) => [role, blocksOf(content).map(plain)]);
  return sign(thinking, blocksOf(system).map(plain), tools?.map(plain), earlier);
}

function contentOf({ thinking, search, text, calls = [] }: Turn, body: any): any[] {
  const searchId = newId('srvtoolu');
  const uses = calls.map(([name, input]) => ({ type: 'tool_use', id: newId('toolu'), name, input }));
  if (thinking !== undefined) for (const { id } of uses) reasonedCalls.add(id);
  return [
    thinking !== undefined && { type: 'thinking', thinking, signature: signatureOf(thinking, body) },
    search !== undefined && { type: 'server_tool_use', id: searchId, name: 'web_search', input: { query: search } },
    search !== undefined && { type: 'web_search_tool_result', tool_use_id: searchId, content: [] },
    text !== undefined && { type: 'text', text },
    ...uses,
  ].filter(Boolean);
}

function blockEvents(block: any, index: number): object[] {
  const { text, thinking, signature, input } = block;
  const emptied = {
    ...(text && { text: '' }),
    ...(signature && { thinking: '', signature: '' }),
    ...(input && { input: {} }),
  };
  const deltas = [
    ...pieces(text).map((piece) => ({ type: 'text_delta', text: piece })),
    ...pieces(thinking).map((piece) => ({ type: 'thinking_delta', thinking: piece })),
    ...(signature ? [{ type: 'signature_delta', signature }] : []),
    ...(input ? ['', ...pieces(JSON.stringify(input))] : []).map((piece) => ({
      type: 'input_json_delta',
      partial_json: piece,
    })),
  ];
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...emptied } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
}

function check(body: any): void {
  const ofType = (message: any, type: string) => blocksOf(message?.content).filter((block) => block.type === type);
  for (let at = 0; at <= body.messages.length; at += 1) {
    const message = body.messages[at];
    const results = ofType(message, 'tool_result');
    const asked = ofType(body.messages[at - 1], 'tool_use').map(({ id }) => id);
    demand(
      sameItems(
        asked,
        results.map((result) => result.tool_use_id),
      ),
      'tool_use ids were found without tool_result blocks immediately after',
    );
    if (!message) break;
    const blocks = blocksOf(message.content);
    demand(
      results.every((result, index) => blocks[index] === result),
      'tool_result blocks must come first',
    );
    demand(blocks.length > 0 && blocks.every(({ text }) => text?.trim() !== ''), 'content blocks must be non-empty');
    for (const { thinking, signature } of ofType(message, 'thinking'))
      demand(signature === signatureOf(thinking, body, at), 'a thinking block is bound to a different conversation');
    const isAnsweredNow =
      at === body.messages.length - 2 && ofType(message, 'tool_use').some(({ id }) => reasonedCalls.has(id));
    demand(
      !isAnsweredNow || blocks[0].type === 'thinking',
      'the last assistant message must start with its thinking block',
    );
  }
}

/**
 * Anthropic Messages. Like the real API, it refuses a call with no result in the next message, an empty block, and
 * thinking that is missing or that was written after another prefix.
 */
export const anthropicApi: SimulatedApi = {
  format: 'anthropic',
  route: /(\/v1\/messages|:rawPredict|:streamRawPredict)$/,
  read(body) {
    check(body);
    const blocks = body.messages.flatMap(({ content }: any) => blocksOf(content));
    return {
      text: textOf([...blocksOf(body.system), ...blocks]),
      called: blocks.filter(({ type }: any) => type === 'tool_use').map(({ name }: any) => name),
      results: blocks.filter(({ type }: any) => type === 'tool_result').map(({ content }: any) => textOf(content)),
      tools: (body.tools ?? []).filter((tool: any) => tool.input_schema),
      forced: ['any', 'tool'].includes(body.tool_choice?.type),
    };
  },
  render(turn, body) {
    const content = contentOf(turn, body);
    const stop = {
      stop_reason: STOPS[turn.finish ?? ''] ?? turn.finish ?? (turn.calls?.length ? 'tool_use' : 'end_turn'),
      stop_sequence: null,
    };
    const head = { id: newId('msg'), type: 'message', role: 'assistant', model: 'scripted-1' };
    const usage = { input_tokens: TOKENS.input - 4, cache_read_input_tokens: 4, output_tokens: TOKENS.output };
    if (!body.stream) return wholeReply({ ...head, content, ...stop, usage });
    const begun = {
      ...head,
      content: [],
      stop_reason: null,
      stop_sequence: null,
      usage: { ...usage, output_tokens: 1 },
    };
    const events = [
      { type: 'message_start', message: begun },
      { type: 'ping' },
      ...content.flatMap(blockEvents),
      { type: 'message_delta', delta: stop, usage: { output_tokens: TOKENS.output } },
      { type: 'message_stop' },
    ];
    return eventStream(events.map(namedEvent));
  },
  errorBody: (status, message) => ({
    type: 'error',
    error: { type: { 400: 'invalid_request_error', 429: 'rate_limit_error' }[status] ?? 'overloaded_error', message },
  }),
};
