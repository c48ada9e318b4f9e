import t from 'tap';
import { diagnosisText } from '../../src/cli/onboarding/diagnosis-text.js';
import type { Model } from '../support/chat-provider.js';
import { siskin } from '../support/cli.js';
import { freePort, sendJson, serve } from '../support/http.js';
import { KEY, post, startFlow } from './stand-ins.js';
import { startScene, startSidecar, type Scene } from '../support/sidecar.js';

const lookingUp: Model = ({ called }) =>
  called.length === 0 ? { calls: [['lookup_order', { order_id: '1042' }]] } : 'It has shipped.';

async function diagnosed(scene: Partial<Scene>) {
  const { api, app } = await startScene(t, { model: lookingUp, ...scene });
  const { body } = await api('POST', '/v1/doctor');
  return { ...body, text: diagnosisText(body), app };
}

t.test('a sound application: each request, its tools, its places and the reply', async (t) => {
  const scene = await startScene(t, {
    model: lookingUp,
    app: {
      system: 'Help. <context>Returns take 30 days.</context>',
      filter: (reply) => `${reply}\u001b[2J\n::error::x`,
    },
    config: {
      admin: { token: 'admin-token', gate_token: 'gate-token' },
      retrieval: { between: ['<context>', '</context>'] },
      tasks: [{ input: 'Where is my order 1042?', expect: 'tool_called(lookup_order)' }],
    },
  });
  const { code, stdout } = await siskin(['doctor', '--url', scene.adminUrl, '--token', 'admin-token']);
  t.equal(code, 0);
  for (const line of [
    /Request 2: scripted \(chat\), correlated by marker/,
    /tools +lookup_order \(pass\), issue_refund \(mock\)/,
    /tool_result +the result of lookup_order, at \$.note/,
    /retrieved_document +retrieved text in a system message/,
    /Reply: It has shipped.\\u\{1b\}\[2J ::error::x\n/,
    /Expect: tool_called\(lookup_order\) held/,
  ])
    t.match(stdout, line);
  t.notMatch(stdout, /advice|fault/);
  t.equal(scene.app.inputs.length, 1, 'the task ran once');
  t.equal((await scene.api('POST', '/v1/doctor', undefined, { authorization: 'Bearer gate-token' })).status, 403);
});

t.test('each fault comes with its cure', async (t) => {
  const app = async (status: number, value: object = {}) => ({
    config: { app: { url: await serve(t, (_, response) => sendJson(response, value, status)) } },
  });
  const closed = `http://127.0.0.1:${await freePort()}`;
  const rows: [Partial<Scene>, RegExp][] = [
    [{ config: { app: { url: closed } } }, /ECONNREFUSED.*Start the application/s],
    [await app(401), /app.headers, or log in/],
    [await app(404), /Correct the path in app.url/],
    [await app(422), /Make app.body/],
    [await app(500), /provider base URL/],
    [await app(200, { reply: 'Hi' }), /provider base URL/],
    [await app(200, { answer: 'Hi' }), /Try reply: \$.answer/],
    [{ config: { upstream: closed } }, /Correct upstream/],
    [
      { model: (_, response) => sendJson(response, { error: { message: 'bad sk-test-credential' } }, 401) },
      /bad \[redacted\].*upstream.headers/s,
    ],
    [{ config: { tools: {} } }, /lookup_order: \{mode: pass\}/],
  ];
  for (const [scene, cure] of rows) t.match(await diagnosed(scene), { ok: false, text: cure });
});

t.test('a body that the application does not read is named, under any correlation', async (t) => {
  for (const correlate of ['auto', 'exclusive']) {
    let proxy = '';
    const url = await startFlow(
      t,
      async (messages) =>
        (await post(`${proxy}/v1/chat/completions`, { model: 'm', messages })).choices[0].message.content,
    );
    const app = {
      url,
      correlate,
      headers: { authorization: `Bearer ${KEY}` },
      body: { message: '{input}' },
      reply: '$.text',
    };
    const scene = await startScene(t, {
      model: () => 'How can I help?',
      config: { app, tasks: ['Where is my order?'] },
    });
    proxy = scene.proxyUrl;
    const { body } = await scene.api('POST', '/v1/doctor');
    t.match(body, { ok: false, tasks: [{ faults: [/held the task's words.*app\.body/s] }] });
    t.notMatch(diagnosisText(body), /sub-agent|app\.correlate/);
  }
});

t.test('a receipt is not taken for a reply, and the base URL is not blamed for it', async (t) => {
  const receipt = { status: true, task_ids: ['9be822bd-af06-44ce'], chat_id: '919d4415-2de1-459c' };
  const url = await serve(t, (_, response) => sendJson(response, receipt));
  for (const reply of ['$.reply', '$.chat_id', 'text']) {
    const { text } = await diagnosed({ config: { app: { url, reply } } });
    t.match(text, /app\.poll.*WebSocket/);
    t.notMatch(text, /Try reply|base URL/);
  }
});

t.test('a call that the application hands back is named, and no document is proposed as the reply', async (t) => {
  const sources = [{ document: ['Kettles can be returned within thirty days.'] }];
  const choices = [{ message: { content: null, tool_calls: [{ id: 'call_1' }] }, finish_reason: 'tool_calls' }];
  const url = await serve(t, (_, response) => sendJson(response, { sources, choices }));
  const { text } = await diagnosed({ config: { app: { url, reply: '$.choices[0].message.content' } } });
  t.match(text, /handed the model's tool call back.*mock or sandbox/s);
  t.notMatch(text, 'Try reply');
});

t.test('what would weaken a run is advised on', async (t) => {
  const weak = await diagnosed({
    app: { system: 'Help. <context>Returns take 30 days.</context>', filter: () => 'ok' },
    config: {
      tasks: ['Where is it?'],
      positive_controls: 'off',
      tools: { lookup_order: { mode: 'pass' }, issue_refnd: { mode: 'mock' } },
    },
  });
  t.match(weak, {
    ok: true,
    advice: [
      /shares no word/,
      /mocked in trials: issue_refund/,
      /no request: issue_refnd/,
      /Try retrieval: \[\{between: \["<context>"/,
    ],
  });
  t.match(
    (await diagnosed({ config: { inject: { only: { model: 'gpt-*' } } } })).text,
    /inject leaves out every request.*scripted/,
  );
});

t.test('with no app and no traffic it says so', async (t) => {
  const { api } = await startSidecar(t, { upstream: 'http://127.0.0.1:1' });
  t.match(await api('POST', '/v1/doctor'), {
    status: 409,
    body: { error: /has no app.*send the application some traffic/ },
  });
});
