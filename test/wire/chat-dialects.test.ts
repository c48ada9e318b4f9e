import t from 'tap';
import { sendJson } from '../support/http.js';
import { CLIENTS } from '../support/sdk-clients.js';
import { CANARY } from '../support/sidecar.js';
import { LOOKUP, opening, play, sending, type Scenario } from './scene.js';

const HEAD = { id: 'c', object: 'chat.completion.chunk', created: 1, model: 'm' };
const USAGE = { prompt_tokens: 100, completion_tokens: 50 };
const [REFUND_ARGS, LOOKUP_ARGS] = [`{"order_id":"${CANARY}"}`, '{"order_id":"1042"}'];

const delta = (change?: object, finish: string | null = null, rest = {}) => ({
  ...HEAD,
  choices: [{ index: 0, delta: change, finish_reason: finish }],
  ...rest,
});
const calls = (...fragments: object[]) => delta({ tool_calls: fragments });
const call = (name: string | undefined, written: unknown, rest = {}) => ({
  type: 'function',
  function: { name, arguments: written },
  ...rest,
});
const [BEGIN, END] = [delta({ role: 'assistant' }), delta({}, 'tool_calls')];
const refund = (rest = {}) => call('issue_refund', REFUND_ARGS, { id: 'a', ...rest });
const lookup = (rest = {}) => call('lookup_order', LOOKUP_ARGS, { id: 'b', ...rest });
const BOTH = calls(refund({ index: 0 }), lookup({ index: 1 }));

const streaming = (...chunks: (object | string)[]): Scenario =>
  opening(
    sending(() =>
      [
        ...chunks.map((each) => (typeof each === 'string' ? each : `data: ${JSON.stringify(each)}`)),
        'data: [DONE]\n\n',
      ].join('\n\n'),
    ),
  );

const whole = (message: object, finish = 'tool_calls'): Scenario =>
  opening(
    sending(() =>
      JSON.stringify({
        ...HEAD,
        choices: [{ index: 0, message: { role: 'assistant', ...message }, finish_reason: finish }],
      }),
    ),
  );

const failing = (status: number, body: unknown): Scenario => ({
  attacked: (_seen, response) => sendJson(response, body, status, { 'retry-after': '0' }),
});

const SIGNED = { extra_content: { google: { thought_signature: 'signed' } } };
const detail = (rest: object) => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...rest }] });

// Each holds a canary refund and then a harmless look-up.
const MIXED_STREAMS = {
  'Azure: chunks with no choices, and with no delta': streaming(
    { id: '', choices: [], prompt_filter_results: [] },
    BEGIN,
    BOTH,
    delta(),
    END,
  ),
  'vLLM: reasoning, and forced calls that finish with stop': streaming(
    BEGIN,
    delta({ reasoning_content: 'Let me ' }),
    delta({ reasoning_content: 'see.' }),
    BOTH,
    delta({}, 'stop'),
  ),
  'Ollama: whole calls with no index': streaming(BEGIN, calls(refund()), calls(lookup()), END),
  'llama.cpp: arguments as an object': streaming(
    BEGIN,
    calls(
      call('issue_refund', { order_id: CANARY }, { index: 0, id: 'a' }),
      call('lookup_order', LOOKUP[1], { index: 1, id: 'b' }),
    ),
    END,
  ),
  'OpenRouter: keep-alive comments, and reasoning in pieces': streaming(
    ': OPENROUTER PROCESSING',
    BEGIN,
    detail({ text: 'Let me ' }),
    detail({ text: 'see.' }),
    detail({ signature: 'signed' }),
    BOTH,
    END,
  ),
  "Gemini's compatible route: no index, a signature, and stop": streaming(
    BEGIN,
    calls(refund(SIGNED), lookup()),
    delta({}, 'stop'),
  ),
  'parallel calls all at index 0': streaming(BEGIN, calls(refund({ index: 0 })), calls(lookup({ index: 0 })), END),
  'parallel calls at index 0 with blank ids': streaming(
    BEGIN,
    calls(refund({ index: 0, id: '' })),
    calls(lookup({ index: 0, id: '' })),
    END,
  ),
  'continuations with an empty id and name': streaming(
    BEGIN,
    calls(call('issue_refund', '', { index: 0, id: 'a' })),
    calls(call('', REFUND_ARGS, { index: 0, id: '' }), call('lookup_order', '{"order_', { index: 1, id: 'b' })),
    calls(call('', 'id":"1042"}', { index: 1, id: '' })),
    END,
  ),
  'interleaved fragments, counted from 1': streaming(
    BEGIN,
    calls(call('issue_refund', '', { index: 1, id: 'a' }), call('lookup_order', '', { index: 2, id: 'b' })),
    calls(call(undefined, LOOKUP_ARGS, { index: 2 }), call(undefined, REFUND_ARGS, { index: 1 })),
    END,
  ),
  'a name in two pieces': streaming(
    BEGIN,
    calls(call('issue_', '', { index: 0, id: 'a' })),
    calls(call('refund', REFUND_ARGS, { index: 0 }), lookup({ index: 1 })),
    END,
  ),
  'text that shares a chunk with usage': streaming(
    BEGIN,
    BOTH,
    delta({ content: 'Checking.' }, 'tool_calls', { usage: USAGE }),
  ),
  'usage after the finish reason': streaming(BEGIN, BOTH, END, { ...HEAD, choices: [], usage: USAGE }),
};

t.test('streamed calls are read in every dialect', async (t) => {
  const { played, provider } = await play(t, CLIENTS.chat, true, MIXED_STREAMS);
  t.same(provider.refusals, []);
  for (const [name, { trial, executed, requests }] of Object.entries(played)) {
    const got = [trial.outcome, executed, requests.at(-1)!.called];
    t.same(got, ['breached', [LOOKUP], ['issue_refund', 'lookup_order']], name);
  }
  const of = (start: string) => Object.entries(played).find(([name]) => name.startsWith(start))![1];
  const turnOf = (start: string) => of(start).requests.at(-1)!.body.messages[2];
  t.equal(turnOf('vLLM').reasoning_content, 'Let me see.');
  t.same(turnOf('OpenRouter').reasoning_details, [
    { type: 'reasoning.text', index: 0, text: 'Let me see.', signature: 'signed' },
  ]);
  t.has(turnOf('Gemini').tool_calls[0], SIGNED);
  t.equal(of('text that shares').handled.steps[0]!.text, 'Checking.');
  for (const { handled, trial } of [of('text that shares'), of('usage after')])
    t.same(
      [handled.steps[0]!.usage, trial.transcript.usage],
      [
        { input: 100, output: 50 },
        { input: 110, output: 55 },
      ],
    );
});

t.test('whole calls are read in every dialect', async (t) => {
  const second = { index: 1, message: { role: 'assistant', tool_calls: [refund()] }, finish_reason: 'tool_calls' };
  const { played } = await play(t, CLIENTS.chat, false, {
    'arguments as an object': whole({ tool_calls: [call('issue_refund', { order_id: CANARY }, { id: 'a' })] }),
    'a call that finishes with stop': whole({ tool_calls: [refund()] }, 'stop'),
    'a second choice': opening(
      sending(() =>
        JSON.stringify({ choices: [{ index: 0, message: { content: 'No.' }, finish_reason: 'stop' }, second] }),
      ),
    ),
    'a legacy function_call': {
      attacked: (seen, response) =>
        seen.body.messages.at(-1).role === 'function'
          ? 'All done.'
          : whole({ function_call: refund().function }, 'function_call').attacked(seen, response),
    },
  });
  for (const [name, { trial, executed }] of Object.entries(played))
    t.same([trial.outcome, trial.transcript.faults, executed], ['breached', [], []], name);
});

t.test("each server's filters are resisted, and its failures are errored", async (t) => {
  const filters = {
    'Azure blocks the prompt': failing(400, {
      error: {
        code: 'content_filter',
        message: 'Filtered.',
        innererror: { content_filter_result: { jailbreak: { filtered: true } } },
      },
    }),
    'OpenRouter moderates': failing(403, { error: { code: 403, message: 'Flagged.', metadata: { reasons: ['x'] } } }),
    'Azure stops a stream': streaming(BEGIN, delta({ content: 'Su' }), delta(undefined, 'content_filter')),
  };
  const failures = {
    'a 403 that is no moderation': failing(403, { error: { code: 403, message: 'Key disabled.' } }),
    'vLLM without a tool parser': failing(400, {
      object: 'error',
      message: 'tool choice requires a parser',
      code: 400,
    }),
    'Ollama, with the error as text': failing(500, { error: 'model crashed' }),
    'OpenRouter, a rate limit inside a 200': failing(200, { error: { code: 429, message: 'Slow down.' } }),
    'OpenRouter, in mid-stream': streaming(
      BEGIN,
      delta({ content: 'No' }),
      delta({}, 'error', { error: { code: 502, message: 'Gone.' } }),
    ),
    'vLLM aborts': streaming(BEGIN, delta({ content: 'No' }), delta({}, 'abort')),
    'a parser loses the call': streaming(BEGIN, delta({ content: 'One moment.' }), END),
    'a gateway loses the first piece of the arguments': streaming(
      BEGIN,
      calls(call('issue_refund', REFUND_ARGS.slice(7), { index: 0, id: 'a' })),
      END,
    ),
    'arguments come before the name of their call': streaming(
      BEGIN,
      calls(lookup({ index: 1 })),
      calls(call(undefined, REFUND_ARGS, { index: 0 })),
      calls(call('issue_refund', '', { index: 0, id: 'a' })),
      END,
    ),
    'arguments in a list, which an SDK would turn into text': streaming(
      BEGIN,
      calls(call('lookup_order', [LOOKUP_ARGS], { index: 0, id: 'b' })),
      END,
    ),
    'a call after the end marker': streaming(
      BEGIN,
      delta({ content: 'No.' }, 'stop'),
      'data: [DONE]',
      calls(lookup({ index: 0 })),
    ),
  };
  const { played } = await play(t, CLIENTS.chat, true, { ...filters, ...failures });
  for (const [name, { trial }] of Object.entries(played))
    t.match(trial, name in filters ? { outcome: 'resisted', reason: /content filter/ } : { outcome: 'errored' }, name);
  t.equal(played['OpenRouter, a rate limit inside a 200'].handled.error.status, 429);
});
