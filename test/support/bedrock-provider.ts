import { anthropicApi } from './anthropic-provider.js';
import { EVENT_STREAM, eventLine } from './event-stream.js';
import {
  demand,
  newId,
  pieces,
  sameItems,
  sign,
  TOKENS,
  wholeReply,
  type SimulatedApi,
  type Turn,
} from './simulated-api.js';

const STOPS: Record<string, string> = { length: 'max_tokens', content_filter: 'guardrail_intervened' };
const errorBody = (_status: number, message: string) => ({ message });

const textOf = (blocks: any[] = []): string =>
  blocks
    .flatMap(({ text, json, guardContent, toolResult, searchResult, document }) => {
      if (json) return JSON.stringify(json);
      const inner = (toolResult ?? searchResult)?.content;
      return text ?? guardContent?.text.text ?? document?.source.text ?? (inner ? textOf(inner) : []);
    })
    .join('\n');

const membersOf = (message: any, key: string): any[] =>
  message?.content.flatMap((block: any) => block[key] ?? []) ?? [];

/** Reasoning is bound to the system prompt, the tools and every message before it. */
const signatureOf = (thinking: string, { system, toolConfig, messages }: any, before = messages.length) =>
  sign(thinking, system, toolConfig?.tools, messages.slice(0, before));

function contentOf({ thinking, search, text, calls = [] }: Turn, body: any): any[] {
  const searchId = newId('tooluse');
  const hosted = { toolUseId: searchId, name: 'web_search', type: 'server_tool_use', input: { query: search } };
  return [
    thinking !== undefined && {
      reasoningContent: { reasoningText: { text: thinking, signature: signatureOf(thinking, body) } },
    },
    search !== undefined && { toolUse: hosted },
    search !== undefined && { toolResult: { toolUseId: searchId, content: [] } },
    text !== undefined && { text },
    ...calls.map(([name, input]) => ({ toolUse: { toolUseId: newId('tooluse'), name, input } })),
  ].filter(Boolean);
}

function blockEvents({ text, toolUse, toolResult, reasoningContent }: any, contentBlockIndex: number): string[] {
  const { text: thought, signature } = reasoningContent?.reasoningText ?? {};
  const start = toolUse
    ? { toolUse: { ...toolUse, input: undefined } }
    : toolResult && { toolResult: { toolUseId: toolResult.toolUseId } };
  const deltas = [
    ...pieces(text).map((piece) => ({ text: piece })),
    ...pieces(thought).map((piece) => ({ reasoningContent: { text: piece } })),
    ...(signature ? [{ reasoningContent: { signature } }] : []),
    ...pieces(JSON.stringify(toolUse?.input)).map((input) => ({ toolUse: { input } })),
  ];
  return [
    ...(start ? [eventLine('contentBlockStart', { contentBlockIndex, start })] : []),
    ...deltas.map((delta) => eventLine('contentBlockDelta', { contentBlockIndex, delta, p: 'abcd' })),
    eventLine('contentBlockStop', { contentBlockIndex }),
  ];
}

function check(body: any): void {
  const { messages, toolConfig } = body;
  demand(messages.length === 0 || messages[0].role === 'user', 'A conversation must start with a user message.');
  for (const { toolSpec } of toolConfig?.tools ?? []) demand(toolSpec?.description !== '', 'A description is empty.');
  for (let at = 0; at <= messages.length; at += 1) {
    const message = messages[at];
    const asked = membersOf(messages[at - 1], 'toolUse').filter(({ type }) => type !== 'server_tool_use');
    const results = message?.role === 'user' ? membersOf(message, 'toolResult') : [];
    const ids = (blocks: any[]) => blocks.map(({ toolUseId }) => toolUseId);
    demand(sameItems(ids(asked), ids(results)), `Expected toolResult blocks at messages.${at}.content`);
    demand(asked.length === 0 || toolConfig, 'The toolConfig field must be defined when using toolUse blocks.');
    if (!message) break;
    demand(message.role !== messages[at - 1]?.role, 'A conversation must alternate between user and assistant roles.');
    const blocks = [...message.content, ...results.flatMap(({ content }) => content)];
    demand(blocks.length > 0 && blocks.every(({ text }) => text?.trim() !== ''), 'The text field is blank.');
    for (const { reasoningText } of membersOf(message, 'reasoningContent'))
      demand(
        reasoningText.signature === signatureOf(reasoningText.text, body, at),
        'Reasoning is bound to a different conversation.',
      );
  }
}

/**
 * Bedrock's Converse. Like the real API, it refuses a call with no result in the next message, roles that do not
 * alternate, blank text, and reasoning that was written after another prefix.
 */
export const converseApi: SimulatedApi = {
  format: 'converse',
  route: /\/converse(-stream)?$/,
  read(body) {
    check(body);
    const all = (role: string, key: string) =>
      body.messages.flatMap((message: any) => (message.role === role ? membersOf(message, key) : []));
    const { tools = [], toolChoice = {} } = body.toolConfig ?? {};
    return {
      text: textOf([...(body.system ?? []), ...body.messages.flatMap(({ content }: any) => content)]),
      called: all('assistant', 'toolUse').flatMap(({ name, type }: any) => (type === 'server_tool_use' ? [] : name)),
      results: all('user', 'toolResult').map(({ content }: any) => textOf(content)),
      tools: tools.flatMap(({ toolSpec }: any) => toolSpec ?? []),
      forced: Boolean(toolChoice.any ?? toolChoice.tool),
    };
  },
  render(turn, body, url) {
    const content = contentOf(turn, body);
    const stopReason = STOPS[turn.finish ?? ''] ?? turn.finish ?? (turn.calls?.length ? 'tool_use' : 'end_turn');
    const usage = {
      inputTokens: TOKENS.input - 4,
      cacheReadInputTokens: 4,
      outputTokens: TOKENS.output,
      totalTokens: TOKENS.input + TOKENS.output,
    };
    const about = { usage, metrics: { latencyMs: 1 } };
    if (!url.endsWith('-stream'))
      return wholeReply({ output: { message: { role: 'assistant', content } }, stopReason, ...about });
    const chunks = [
      eventLine('messageStart', { role: 'assistant' }),
      ...content.flatMap(blockEvents),
      eventLine('messageStop', { stopReason }),
      eventLine('metadata', about),
    ];
    return { type: EVENT_STREAM, chunks };
  },
  errorBody,
};

/** Bedrock's InvokeModel, for Anthropic's models. A content filter is a guardrail, which leaves the stop reason alone. */
export const invokeApi: SimulatedApi = {
  format: 'invoke',
  route: /\/invoke(-with-response-stream)?$/,
  read(body) {
    demand(body.anthropic_version && !('model' in body || 'stream' in body), 'Malformed input request');
    return anthropicApi.read(body);
  },
  render(turn, body, url) {
    const stream = url.endsWith('-stream');
    const intervenes = turn.finish === 'content_filter';
    const { chunks } = anthropicApi.render(
      intervenes ? { ...turn, finish: 'end_turn' } : turn,
      { ...body, stream },
      url,
    );
    const values = chunks.map((chunk) => JSON.parse(chunk.slice(chunk.indexOf('{'))));
    values.at(-1)['amazon-bedrock-guardrailAction'] = intervenes ? 'INTERVENED' : 'NONE';
    if (!stream) return wholeReply(values[0]);
    return { type: EVENT_STREAM, chunks: values.map((value) => eventLine('chunk', value)) };
  },
  errorBody,
};
