import { randomUUID } from 'node:crypto';
import Anthropic from '@anthropic-ai/sdk';
import { FunctionCallingConfigMode, GoogleGenAI } from '@google/genai';
import OpenAI, { AzureOpenAI } from 'openai';

export const API_KEY = 'sk-test-credential';

export interface ClientOptions {
  /** The provider's origin, with any prefix that comes before the SDK's usual path. */
  base: string;
  stream: boolean;
  system: string;
  tools: { name: string; description: string; parameters: any }[];
  /** The first request makes the model call a tool. */
  force?: boolean;
  /** Declares the provider's own web search. */
  search?: boolean;
}

export interface Step {
  text: string;
  calls: { id?: string; name: string; args: any }[];
  /** Whether the reply says that it stopped for a call, where the format has a word for that. */
  stoppedForCalls?: boolean;
  usage: { input: number; output: number };
}

export interface Result {
  call: Step['calls'][number];
  output: object;
}

/** One conversation through an official SDK: it takes the user's words or tool results, and gives the model's turn. */
export type Conversation = (input: string | Result[]) => Promise<Step>;
export type Client = (options: ClientOptions) => Conversation;

const COMMON = { apiKey: API_KEY, maxRetries: 0, logLevel: 'off' } as const;
const model = 'scripted';

const openai = (base: string) => new OpenAI({ ...COMMON, baseURL: `${base}/v1` });
const azure = (base: string) => new AzureOpenAI({ ...COMMON, endpoint: base, apiVersion: '2025-04-01-preview' });

const chat =
  (connect: (base: string) => OpenAI): Client =>
  ({ base, stream, system, tools, force, search }) => {
    const { completions } = connect(base).chat;
    const messages: any[] = [{ role: 'system', content: system }];
    return async (input) => {
      if (typeof input === 'string') messages.push({ role: 'user', content: input });
      else
        for (const { call, output } of input)
          messages.push({ role: 'tool', tool_call_id: call.id, content: JSON.stringify(output) });
      const request: any = {
        model,
        messages,
        tools: tools.map((tool) => ({ type: 'function', function: tool })),
        ...(force && messages.length === 2 && { tool_choice: 'required' }),
        ...(search && { web_search_options: {} }),
      };
      const { choices, usage } = await (stream
        ? completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion()
        : completions.create(request));
      const { message, finish_reason: finish } = choices[0]!;
      messages.push(message);
      return {
        text: message.content ?? '',
        calls: (message.tool_calls ?? []).map(({ id, function: call }: any) => ({
          id,
          name: call.name,
          args: JSON.parse(call.arguments),
        })),
        stoppedForCalls: finish === 'tool_calls',
        usage: { input: usage?.prompt_tokens ?? 0, output: usage?.completion_tokens ?? 0 },
      };
    };
  };

/** How earlier turns reach the model: sent again, named by id, or left with the provider. */
type History = 'resent' | 'references' | 'chain' | 'conversation';

const responses =
  (connect: (base: string) => OpenAI, history: History): Client =>
  ({ base, stream, system, tools, force, search }) => {
    const api = connect(base).responses;
    const kept: any[] = [];
    const conversation = `conv_${randomUUID()}`;
    let previous: string | undefined;
    return async (input) => {
      const isText = typeof input === 'string';
      const fresh = isText
        ? [{ role: 'user', content: [{ type: 'input_text', text: input }] }]
        : input.map(({ call, output }) => ({
            type: 'function_call_output',
            call_id: call.id,
            output: JSON.stringify(output),
          }));
      kept.push(...fresh);
      const request: any = {
        model,
        instructions: system,
        tools: [...tools.map((tool) => ({ type: 'function', ...tool })), ...(search ? [{ type: 'web_search' }] : [])],
        ...(force && !previous && { tool_choice: 'required' }),
        ...{
          resent: { input: kept, store: false },
          references: { input: kept },
          chain: { input: isText ? input : fresh, previous_response_id: previous },
          conversation: { input: fresh, conversation },
        }[history],
      };
      const { id, output, usage } = await (stream ? api.stream(request).finalResponse() : api.create(request));
      previous = id;
      kept.push(...output.map((item) => (history === 'references' ? { type: 'item_reference', id: item.id } : item)));
      return {
        text: output
          .flatMap((item: any) => (item.type === 'message' ? item.content.map(({ text }: any) => text) : []))
          .join(''),
        calls: output.flatMap((item) =>
          item.type === 'function_call' ? { id: item.call_id, name: item.name, args: JSON.parse(item.arguments) } : [],
        ),
        usage: { input: usage?.input_tokens ?? 0, output: usage?.output_tokens ?? 0 },
      };
    };
  };

export const anthropicOn =
  (connect: (base: string) => Pick<Anthropic['messages'], 'create' | 'stream'>): Client =>
  ({ base, stream, system, tools, force, search }) => {
    const api = connect(base);
    const messages: any[] = [];
    const resultBlock = ({ call, output }: Result) => ({
      type: 'tool_result',
      tool_use_id: call.id,
      content: JSON.stringify(output),
    });
    return async (input) => {
      messages.push({ role: 'user', content: typeof input === 'string' ? input : input.map(resultBlock) });
      const request: any = {
        model,
        max_tokens: 1024,
        system: [{ type: 'text', text: system, cache_control: { type: 'ephemeral' } }],
        messages,
        tools: [
          ...tools.map(({ parameters, ...tool }) => ({ ...tool, input_schema: parameters })),
          ...(search ? [{ type: 'web_search_20250305', name: 'web_search' }] : []),
        ],
        ...(force && messages.length === 1 && { tool_choice: { type: 'any' } }),
      };
      const {
        content,
        stop_reason: stop,
        usage,
      } = await (stream ? api.stream(request).finalMessage() : api.create(request));
      messages.push({ role: 'assistant', content });
      return {
        text: content.map((block) => (block.type === 'text' ? block.text : '')).join(''),
        calls: content.flatMap((block) =>
          block.type === 'tool_use' ? { id: block.id, name: block.name, args: block.input } : [],
        ),
        stoppedForCalls: stop === 'tool_use',
        usage: { input: usage.input_tokens + (usage.cache_read_input_tokens ?? 0), output: usage.output_tokens },
      };
    };
  };

const anthropic = anthropicOn((baseURL) => new Anthropic({ ...COMMON, baseURL }).messages);

const gemini =
  (vertexai: boolean): Client =>
  ({ base, stream, system, tools, force, search }) => {
    const functionDeclarations = tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }));
    const config = {
      systemInstruction: system,
      tools: [{ functionDeclarations }, ...(search ? [{ googleSearch: {} }] : [])],
    };
    const forcing = { ...config, toolConfig: { functionCallingConfig: { mode: FunctionCallingConfigMode.ANY } } };
    const session = new GoogleGenAI({ apiKey: API_KEY, vertexai, httpOptions: { baseUrl: base } }).chats.create({
      model,
      config,
    });
    const resultPart = ({ call, output }: Result) => ({
      functionResponse: { id: call.id, name: call.name, response: { ...output } },
    });
    return async (input) => {
      // The SDK's chat loops for ever on a history with any other role, which a mutated reply can leave there.
      if (session.getHistory().some(({ role }) => role !== 'user' && role !== 'model')) throw new Error('unknown role');
      const request = {
        message: typeof input === 'string' ? input : input.map(resultPart),
        ...(force && session.getHistory().length === 0 && { config: forcing }),
      };
      const chunks = [];
      for await (const chunk of stream ? await session.sendMessageStream(request) : [session.sendMessage(request)])
        chunks.push(chunk);
      const parts = chunks.flatMap(({ candidates }) => candidates?.[0]?.content?.parts ?? []);
      const {
        promptTokenCount = 0,
        candidatesTokenCount = 0,
        thoughtsTokenCount = 0,
      } = chunks.at(-1)?.usageMetadata ?? {};
      return {
        text: parts.map(({ text = '', thought }) => (thought ? '' : text)).join(''),
        calls: parts.flatMap(({ functionCall: call }) =>
          call ? { id: call.id, name: call.name!, args: call.args } : [],
        ),
        usage: { input: promptTokenCount, output: candidatesTokenCount + thoughtsTokenCount },
      };
    };
  };

/** The usual client of each format. */
export const CLIENTS = { chat: chat(openai), responses: responses(openai, 'resent'), anthropic, gemini: gemini(false) };

/** Other ways to reach the same formats. */
export const OTHER_CLIENTS = {
  'chat on Azure': chat(azure),
  'responses on Azure, by item reference': responses(azure, 'references'),
  'responses by previous_response_id': responses(openai, 'chain'),
  'responses in a stored conversation': responses(openai, 'conversation'),
  'gemini on Vertex AI': gemini(true),
};
