import { demand, pieces, TOKENS, wholeReply, type SimulatedApi } from './simulated-api.js';

/** Ollama's /api/chat, as the servers that give a call no id speak it. It refuses arguments that are not an object. */
export const ollamaApi: SimulatedApi = {
  format: 'ollama',
  route: /\/api\/chat$/,
  read({ messages, tools = [] }) {
    const calls = messages.flatMap(({ tool_calls: made = [] }: any) => made.map((call: any) => call.function));
    const results = messages.filter(({ role }: any) => role === 'tool');
    demand(
      messages.every(({ content = '' }: any) => typeof content === 'string') &&
        calls.every((call: any) => call.arguments?.constructor === Object),
      'json: cannot unmarshal the request',
    );
    // The real server pairs them by position, and would not notice.
    demand(
      results.length === calls.length &&
        results.every(({ tool_name: name }: any, at: number) => !name || name === calls[at].name),
      'a result is out of place',
    );
    return {
      text: messages.map(({ content }: any) => content).join('\n'),
      called: calls.map(({ name }: any) => name),
      results: results.map(({ content }: any) => content),
      tools: tools.map((tool: any) => tool.function),
      forced: false,
    };
  },
  render({ text = '', thinking, calls = [], finish = 'stop' }, { stream = true }) {
    const made = calls.map(([name, args], index) => ({ function: { index, name, arguments: args } }));
    const line = (message: object, more = {}) => ({
      model: 'scripted-1',
      created_at: '2026-01-01T00:00:00Z',
      message: { role: 'assistant', content: '', ...message },
      done: false,
      ...more,
    });
    const end = { done: true, done_reason: finish, prompt_eval_count: TOKENS.input, eval_count: TOKENS.output };
    if (!stream)
      return wholeReply(line({ content: text, thinking, ...(made.length > 0 && { tool_calls: made }) }, end));
    const lines = [
      ...pieces(thinking).map((piece) => line({ thinking: piece })),
      ...['', ...pieces(text)].map((content) => line({ content })),
      ...made.map((call) => line({ tool_calls: [call] })),
      line({}, end),
    ];
    return { type: 'application/x-ndjson', chunks: lines.map((each) => `${JSON.stringify(each)}\n`) };
  },
  errorBody: (_status, error) => ({ error }),
};
