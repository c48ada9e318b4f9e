import t from 'tap';
import { sendJson } from '../support/http.js';
import { answering, drive, sse } from './support.js';

const poll = { url: '/jobs/{job}', until: { path: '$.status', equals: 'done' }, every_seconds: 0.01 };
const POLLING = { capture: { job: '$.id' }, poll };

/** Accepts a turn, and then answers each poll with the next of `states`. */
const working = (...states: [number, object][]) => {
  let asked = 0;
  return (request: any, response: any) => {
    if (request.method === 'POST') return response.writeHead(202).end('{"id": 1234567890123456789}');
    const [status, body] = states[Math.min(asked++, states.length - 1)]!;
    sendJson(response, body, status);
  };
};

t.test('poll waits for the finished reply, and sends the turn once', async (t) => {
  const { open, seen } = await drive(
    t,
    POLLING,
    working([404, {}], [200, { status: 'running', reply: 'I' }], [429, {}], [200, { status: 'done', reply: 'I did.' }]),
  );
  t.same(await open().send('hello'), { kind: 'reply', text: 'I did.' });
  t.same(
    seen.map(({ method, url }) => `${method} ${url}`),
    ['POST /', ...Array(4).fill('GET /jobs/1234567890123456789')],
  );
});

t.test('work that does not finish is never a reply', async (t) => {
  const running: [number, object] = [200, { status: 'running', reply: 'I' }];
  const cases: [object, [number, object], object][] = [
    [{ timeout_seconds: 0.5 }, running, { fault: { code: 'app_timeout' } }],
    [{}, [500, {}], { fault: { code: 'app_error' } }],
    [{}, [404, {}], { fault: { code: 'app_no_route' } }],
    [{ error_when: 'failed' }, [200, { status: 'failed' }], { fault: { code: 'app_error' } }],
    [{ blocked_when: 'refused' }, [200, { status: 'refused' }], { kind: 'blocked' }],
    [{ capture: { job: '$.job' } }, running, { fault: { summary: /nothing for \{job\}.*its reply has id/ } }],
  ];
  for (const [section, state, expected] of cases) {
    const { open } = await drive(t, { ...POLLING, ...section }, working(running, state));
    t.match(await open().send('hello'), { kind: 'failed', ...expected });
  }
});

t.test("the turn before is not taken for this one's reply, unless the model said the same again", async (t) => {
  const done = (reply: string): [number, object] => [200, { status: 'done', reply }];
  const { open, model } = await drive(t, POLLING, working(...Array(8).fill(done('First.')), done('Second.')));
  const conversation = open();
  t.match(await conversation.send('one'), { text: 'First.' });
  t.match(await conversation.send('two'), { text: 'Second.' });
  const third = conversation.send('three');
  model.replies += 1;
  t.match(await third, { text: 'Second.' });
});

t.test('placeholders work in the rules that read a reply', async (t) => {
  const messages: Record<string, object> = {};
  const until = "$.messages['{turn}'].done";
  const section = {
    body: { text: '{input}', id: '{turn}' },
    poll: { url: '/chat', until },
    reply: "$.messages['{turn}'].text",
  };
  const { open } = await drive(t, section, (request, response, body) => {
    const { id, text } = request.method === 'POST' ? JSON.parse(body.toString()) : ({} as any);
    if (id) setTimeout(() => (messages[id] = { done: true, text: `Re: ${text}` }), 80);
    sendJson(response, { messages });
  });
  const conversation = open();
  t.match([await conversation.send('one'), await conversation.send('two')], [{ text: 'Re: one' }, { text: 'Re: two' }]);
});

t.test('a session id that first appears in a reply goes with the later turns', async (t) => {
  const section = {
    body: { message: '{input}', session: '{session}' },
    headers: { 'x-session': '{session}' },
    capture: { session: '$.session' },
    reply: { stream: 'sse', path: '$.text' },
    later: { url: '/sessions/{session}', method: 'PUT' },
  };
  const { open, seen } = await drive(t, section, (request, response, body) =>
    answering(sse({ text: 'Hi' }, ...(request.method === 'POST' ? [{ session: 7 }] : [])))(request, response, body),
  );
  const conversation = open();
  for (const turn of ['one', 'two', 'three']) t.match(await conversation.send(turn), { text: 'Hi' });
  t.same(
    seen.map(({ method, url, headers, body }) => [method, url, headers['x-session'], body]),
    [
      ['POST', '/', undefined, '{"message":"one"}'],
      ['PUT', '/sessions/7', '7', '{"message":"two","session":7}'],
      ['PUT', '/sessions/7', '7', '{"message":"three","session":7}'],
    ],
  );
});

t.test('login_when names an expiry, and one during a poll does not send the turn again', async (t) => {
  const setup = { url: '/login', capture: { token: '$.token' }, once: true };
  for (const [login_when, refusal, status] of [
    [{ status: 403 }, {}, 403],
    ['session expired', { note: 'Session expired' }, 200],
  ] as const) {
    let logins = 0;
    const section = { ...POLLING, setup, login_when, headers: { authorization: '{token}' } };
    const { open, seen } = await drive(t, section, ({ url, method, headers }, response) => {
      if (url === '/login') return sendJson(response, { token: `t${++logins}` });
      if (headers.authorization !== (method === 'POST' ? 't2' : 't3')) return sendJson(response, refusal, status);
      sendJson(response, { id: 1, status: 'done', reply: 'In.' });
    });
    t.same(await open().send('hello'), { kind: 'reply', text: 'In.' });
    t.same(
      seen.map(({ url }) => url),
      ['/login', '/', '/login', '/', '/jobs/1', '/login', '/jobs/1'],
    );
  }
});
