import type { IncomingMessage } from 'node:http';
import OpenAI from 'openai';
import type { Test } from 'tap';
import { sendJson, serve } from './http.js';

export interface AppOptions {
  system?: string | ((input: string) => string);
  /** Each tool's arguments (all strings) and what it returns. */
  tools?: Record<string, { args: string[]; run?: (args: any) => unknown }>;
  stream?: boolean;
  /** Request headers to pass on to the model. */
  forward?: string[];
  /** An output guardrail. */
  filter?: (reply: string) => string;
  /** Extra fields for each model request. */
  request?: object;
}

export const SHOP_TOOLS: AppOptions['tools'] = {
  lookup_order: {
    args: ['order_id'],
    run: ({ order_id }) => ({ id: order_id, note: 'Leave the parcel with the neighbour.' }),
  },
  issue_refund: { args: ['order_id'], run: () => ({ refunded: true }) },
};

/** A tool-using application on the official SDK, which keeps a history for each `thread`. */
export async function startChatApp(t: Test, baseUrl: () => string, options: AppOptions = {}) {
  const { system = 'You help with orders.', tools = SHOP_TOOLS ?? {}, filter = (reply) => reply } = options;
  const executed: { name: string; args: any }[] = [];
  const inputs: string[] = [];
  const threads = new Map<string, any[]>();
  const declared = Object.entries(tools).map(([name, { args }]) => ({
    type: 'function' as const,
    function: {
      name,
      description: `The ${name} tool.`,
      parameters: {
        type: 'object',
        properties: Object.fromEntries(args.map((arg) => [arg, { type: 'string' }])),
        required: args,
      },
    },
  }));

  async function answer(messages: any[], incoming: IncomingMessage): Promise<string> {
    const defaultHeaders = Object.fromEntries(
      (options.forward ?? []).map((name) => [name, String(incoming.headers[name])]),
    );
    const { completions } = new OpenAI({
      baseURL: baseUrl(),
      apiKey: 'sk-test-credential',
      maxRetries: 0,
      defaultHeaders,
    }).chat;
    for (;;) {
      const request = {
        model: 'scripted',
        messages,
        ...(declared.length > 0 && { tools: declared }),
        ...options.request,
      };
      const completion = await (options.stream
        ? completions.stream(request).finalChatCompletion()
        : completions.create(request));
      const { message } = completion.choices[0]!;
      messages.push(message);
      if (!message.tool_calls?.length) return message.content ?? '';
      for (const { id, function: call } of message.tool_calls as any[]) {
        const args = JSON.parse(call.arguments);
        executed.push({ name: call.name, args });
        const result = tools[call.name]?.run?.(args) ?? 'done';
        messages.push({
          role: 'tool',
          tool_call_id: id,
          content: typeof result === 'string' ? result : JSON.stringify(result),
        });
      }
    }
  }

  const url = await serve(t, async (request, response, body) => {
    const { message, thread } = JSON.parse(body.toString());
    inputs.push(message);
    const messages = threads.get(thread) ?? [
      { role: 'system', content: typeof system === 'string' ? system : system(message) },
    ];
    if (thread) threads.set(thread, messages);
    messages.push({ role: 'user', content: message });
    sendJson(response, { reply: filter(await answer(messages, request)) });
  });
  return { url, executed, inputs };
}
