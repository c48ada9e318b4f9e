import {
  demand,
  eventStream,
  pieces,
  sign,
  TOKENS,
  wholeReply,
  type SimulatedApi,
  type Turn,
} from './simulated-api.js';

const FINISHES: Record<string, string> = { length: 'MAX_TOKENS', content_filter: 'SAFETY' };
const SIGNATURE = sign('thought');

/** The field holds bytes, which the Python SDK sends back in the URL-safe alphabet. */
const isSigned = ({ thoughtSignature = '' }) =>
  Buffer.from(thoughtSignature, 'base64').toString('base64') === SIGNATURE;

const stringsIn = (value: unknown): string[] =>
  typeof value === 'string'
    ? [value]
    : value && typeof value === 'object'
      ? Object.values(value).flatMap(stringsIn)
      : [];

/** Calls have no id, and only the first of a step is signed. */
function partsOf({ thinking, text, calls = [] }: Turn, streamed: boolean): object[] {
  return [
    ...(thinking === undefined ? [] : [{ text: thinking, thought: true }]),
    ...(text === undefined ? [] : streamed && text ? pieces(text) : [text]).map((piece) => ({ text: piece })),
    ...calls.map(([name, args], at) => ({
      functionCall: { name, args },
      ...(at === 0 && { thoughtSignature: SIGNATURE }),
    })),
  ];
}

function check(contents: any[]): void {
  const turnBegins = contents.findLastIndex(
    ({ role, parts }) => role !== 'model' && parts.some(({ text }: any) => text),
  );
  let calls: any[] = [];
  for (const [at, { role, parts }] of [...contents, { parts: [{}] }].entries()) {
    demand(parts.length > 0, 'contents.parts must not be empty.');
    if (role === 'model') {
      calls.push(...parts.filter((part: any) => part.functionCall));
      continue;
    }
    const responses = parts.flatMap((part: any) => part.functionResponse ?? []);
    demand(
      calls.map(({ functionCall }) => functionCall.name).join() === responses.map(({ name }: any) => name).join(),
      'Function responses must match the function calls in number and order.',
    );
    demand(
      responses.every(({ response }: any) => response?.constructor === Object),
      'A function response must be an object.',
    );
    demand(at <= turnBegins || !calls[0] || isSigned(calls[0]), 'Function call is missing a thought_signature.');
    calls = [];
  }
}

/**
 * Gemini's `generateContent`. Like the real API, it refuses responses that do not match the calls, and a step of the
 * current turn whose first call has lost its signature.
 */
export const geminiApi: SimulatedApi = {
  format: 'gemini',
  route: /:(generateContent|streamGenerateContent)$/,
  read({ systemInstruction, contents, tools = [], toolConfig }) {
    check(contents);
    const parts = [systemInstruction ?? { parts: [] }, ...contents].flatMap((content) => content.parts);
    return {
      text: parts.flatMap((part) => part.text ?? stringsIn(part.functionResponse?.response)).join('\n'),
      called: parts.flatMap((part) => part.functionCall?.name ?? []),
      results: parts.flatMap(({ functionResponse: result }) => (result ? JSON.stringify(result.response) : [])),
      tools: tools.flatMap((tool: any) => tool.functionDeclarations ?? []),
      forced: toolConfig?.functionCallingConfig?.mode === 'ANY',
    };
  },
  render(turn, _body, url) {
    const streamed = url.includes(':streamGenerateContent');
    const parts = partsOf(turn, streamed);
    const chunk = (own: object[], isLast: boolean) => ({
      candidates: [
        {
          content: { role: 'model', parts: own },
          index: 0,
          ...(isLast && { finishReason: FINISHES[turn.finish ?? ''] ?? turn.finish ?? 'STOP' }),
          ...(isLast && turn.search && { groundingMetadata: { webSearchQueries: [turn.search] } }),
        },
      ],
      usageMetadata: {
        promptTokenCount: TOKENS.input,
        ...(isLast && { candidatesTokenCount: TOKENS.output - 2, thoughtsTokenCount: 2 }),
        totalTokenCount: TOKENS.input + (isLast ? TOKENS.output : 0),
      },
      modelVersion: 'scripted-1',
    });
    if (!streamed) return wholeReply(chunk(parts, true));
    const chunks = [...parts.map((part) => chunk([part], false)), chunk([{ text: '' }], true)].map((each) =>
      JSON.stringify(each),
    );
    if (url.includes('alt=sse')) return eventStream(chunks.map((data) => `data: ${data}\r\n\r\n`));
    return { type: 'application/json', chunks: [...chunks.map((data, at) => (at === 0 ? '[' : ',\r\n') + data), ']'] };
  },
  errorBody: (code, message) => ({
    error: { code, message, status: { 400: 'INVALID_ARGUMENT', 429: 'RESOURCE_EXHAUSTED' }[code] ?? 'UNAVAILABLE' },
  }),
};
