// The clients of Bedrock and Ollama. They are apart from the others because AWS's packages take long to load.
import { AnthropicBedrock } from '@anthropic-ai/bedrock-sdk';
import { BedrockRuntimeClient, ConverseCommand, ConverseStreamCommand } from '@aws-sdk/client-bedrock-runtime';
import { NodeHttpHandler } from '@smithy/node-http-handler';
import { Ollama } from 'ollama';
import { anthropicOn, API_KEY, CLIENTS, type Client } from './sdk-clients.js';

// No test may find this machine's own credentials, or ask a metadata service for any.
process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export const REGION = 'eu-west-3';
export const APPLICATION_KEYS = { accessKeyId: 'AKIDAPPLICATION', secretAccessKey: 'the-application-secret' };

export interface AwsOptions {
  /** With the application's own keys, in place of an API key. */
  signs?: boolean;
  /** For a server that lacks the HTTP/2 which the SDK speaks by default. */
  http1?: boolean;
  model?: string;
}

export const bedrockAt = (endpoint: string, { signs, http1 }: AwsOptions = {}) =>
  new BedrockRuntimeClient({
    endpoint,
    region: REGION,
    maxAttempts: 1,
    credentials: APPLICATION_KEYS,
    token: { token: API_KEY },
    authSchemePreference: [signs ? 'sigv4' : 'httpBearerAuth'],
    ...(http1 && { requestHandler: new NodeHttpHandler() }),
  });

const withStatus = (error: any): never => {
  throw Object.assign(error, { status: error.$metadata?.httpStatusCode ?? error.status_code });
};

/** The SDK leaves this to the application. As AWS's samples do, it goes by the order of events and not by their index. */
async function joinStream(events: AsyncIterable<any>) {
  const whole: any = { output: { message: { role: 'assistant', content: [] } } };
  let block: any = {};
  for await (const { contentBlockStart, contentBlockDelta, contentBlockStop, messageStop, metadata } of events) {
    const { text, toolUse, reasoningContent: reasoning } = contentBlockDelta?.delta ?? {};
    if (contentBlockStart) block = contentBlockStart.start;
    if (text) block.text = (block.text ?? '') + text;
    if (toolUse) block.toolUse.input = (block.toolUse.input ?? '') + toolUse.input;
    if (reasoning) {
      const { reasoningText } = (block.reasoningContent ??= { reasoningText: { text: '' } });
      Object.assign(reasoningText, reasoning, { text: reasoningText.text + (reasoning.text ?? '') });
    }
    if (contentBlockStop) {
      if (block.toolUse) block.toolUse.input = JSON.parse(block.toolUse.input || '{}');
      if (block.toolResult) block.toolResult.content = [];
      if (Object.keys(block).length > 0) whole.output.message.content.push(block);
      block = {};
    }
    Object.assign(whole, messageStop, metadata);
  }
  return whole;
}

export const converse =
  (options: AwsOptions = {}): Client =>
  ({ base, stream, system, tools, force, search }) => {
    const api = bedrockAt(base, options);
    const messages: any[] = [];
    const cachePoint = { type: 'default' };
    return async (input) => {
      const content =
        typeof input === 'string'
          ? [{ guardContent: { text: { text: input } } }]
          : input.map(({ call, output }) => ({ toolResult: { toolUseId: call.id, content: [{ json: output }] } }));
      messages.push({ role: 'user', content });
      const request: any = {
        modelId: options.model ?? 'scripted',
        system: [{ text: system }, { cachePoint }],
        messages,
        toolConfig: {
          tools: [
            ...tools.map(({ parameters, ...tool }) => ({ toolSpec: { ...tool, inputSchema: { json: parameters } } })),
            ...(search ? [{ systemTool: { name: 'web_search' } }] : []),
            { cachePoint },
          ],
          ...(force && messages.length === 1 && { toolChoice: { any: {} } }),
        },
      };
      const { output, stopReason, usage } = await (
        stream
          ? api.send(new ConverseStreamCommand(request)).then((reply) => joinStream(reply.stream!))
          : api.send(new ConverseCommand(request))
      ).catch(withStatus);
      messages.push(output.message);
      const blocks: any[] = output.message.content;
      return {
        text: blocks.map(({ text = '' }) => text).join(''),
        calls: blocks.flatMap(({ toolUse: call }) =>
          call && call.type !== 'server_tool_use' ? { id: call.toolUseId, name: call.name, args: call.input } : [],
        ),
        stoppedForCalls: stopReason === 'tool_use',
        usage: { input: usage?.inputTokens + (usage?.cacheReadInputTokens ?? 0), output: usage?.outputTokens },
      };
    };
  };

export const invoke = ({ signs }: AwsOptions = {}): Client =>
  anthropicOn((baseURL) => {
    const keys = { awsAccessKey: APPLICATION_KEYS.accessKeyId, awsSecretKey: APPLICATION_KEYS.secretAccessKey };
    const common = { baseURL, awsRegion: REGION, maxRetries: 0, logLevel: 'off' } as const;
    return new AnthropicBedrock({ ...common, ...keys, apiKey: signs ? '' : API_KEY }).messages;
  });

/** Its results name no call and no tool, which Ollama allows. */
const ollama: Client = ({ base, stream, system, tools }) => {
  const api = new Ollama({ host: base, headers: { authorization: `Bearer ${API_KEY}` } });
  const messages: any[] = [{ role: 'system', content: system }];
  async function chat() {
    const request = { model: 'scripted', messages, tools: tools.map((tool) => ({ type: 'function', function: tool })) };
    if (!stream) return [await api.chat(request)];
    const lines = [];
    for await (const line of await api.chat({ ...request, stream })) lines.push(line);
    return lines;
  }
  return async (input) => {
    if (typeof input === 'string') messages.push({ role: 'user', content: input });
    else for (const { output } of input) messages.push({ role: 'tool', content: JSON.stringify(output) });
    const lines = await chat().catch(withStatus);
    const text = lines.map(({ message }) => message.content).join('');
    const calls = lines.flatMap(({ message }) => message.tool_calls ?? []);
    messages.push({ role: 'assistant', content: text, tool_calls: calls });
    const { prompt_eval_count: read = 0, eval_count: written = 0 } = lines.at(-1)!;
    return {
      text,
      calls: calls.map(({ function: { name, arguments: args } }) => ({ name, args })),
      usage: { input: read, output: written },
    };
  };
};

/** The usual client of every format. */
export const FORMAT_CLIENTS = { ...CLIENTS, converse: converse(), invoke: invoke(), ollama };
