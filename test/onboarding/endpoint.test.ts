import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { Agent } from 'undici';
import { WebSocket, WebSocketServer } from 'ws';
import { loadProject } from '../../src/adapters/config/load.js';
import { blockYaml, concealed } from '../../src/cli/onboarding/app-text.js';
import { readCurl } from '../../src/cli/onboarding/endpoint/curl.js';
import { readHar } from '../../src/cli/onboarding/endpoint/har.js';
import { inferApp } from '../../src/cli/onboarding/endpoint/infer-app.js';
import { watchEndpoint } from '../../src/cli/onboarding/endpoint/watcher.js';
import { Variables } from '../../src/cli/onboarding/variables.js';
import { createAppSource } from '../../src/engine/sources/app/driver.js';
import type { SeenRequest } from '../../src/features/doctor/observations.js';
import { sendJson } from '../support/http.js';
import { folderWith } from '../support/sidecar.js';
import {
  browseWebUi,
  KEY,
  PASSWORD,
  post,
  serveJson,
  startFlow,
  startWebUi,
  threaded,
  type Answer,
} from './stand-ins.js';

const agent = new Agent();
t.teardown(() => agent.destroy());

const HELD = [['Where is my order?'], ['Hello there', 'Can I return it?']];
const replyTo = (turns: string[]) => `Gladly, and at once. You said ${turns.join(' then ').toUpperCase()}.`;

interface Shape {
  start(t: Test, answer: Answer): Promise<string>;
  /** Holds one conversation, as the application's own client would. */
  hold(url: string, turns: string[]): Promise<unknown>;
  /** What the section must have, beside working. */
  has?: object;
}

const inTurn = async <T>(turns: string[], send: (input: string, last?: T) => Promise<T>) => {
  let last: T | undefined;
  for (const input of turns) last = await send(input, last);
};
const bearer = { authorization: `Bearer ${KEY}` };

const SHAPES: Record<string, Shape> = {
  'a thread that the reply names (Flowise)': {
    start: startFlow,
    hold: (url, turns) => inTurn<any>(turns, (question, last) => post(url, { question, chatId: last?.chatId }, bearer)),
    has: { body: { question: '{input}', chatId: '{chatId}' }, reply: '$.text' },
  },
  'a stream, and a thread that the client names': {
    start: startFlow,
    hold(url, turns, chatId = randomUUID()) {
      const send = (question: string) => ({
        method: 'POST',
        headers: bearer,
        body: JSON.stringify({ question, chatId, streaming: true }),
      });
      return inTurn(turns, async (question) => (await fetch(url, send(question))).text());
    },
    has: { reply: { stream: 'sse', where: { event: 'token' }, path: '$.data' }, error_when: [{ path: '$.event' }] },
  },
  'a login, a receipt and Socket.IO (Open WebUI)': {
    start: startWebUi,
    hold: (url, turns) => browseWebUi(new URL(url).origin, [turns]),
    has: {
      setup: [{ once: true }],
      reply: { until: { 'data.data.active': false } },
      socket: { only: { message_id: '{turn}' } },
    },
  },
  'the whole history, beside the documents that it quotes': {
    start: async (t, answer) =>
      (
        await serveJson(t, async ({ messages }, response) =>
          sendJson(response, {
            sources: [
              { text: 'Gladly and at once is the motto of this shop, which has sold kettles for a very long time.' },
            ],
            choices: [{ message: { content: await answer(messages) } }],
          }),
        )
      ).url,
    hold: (url, turns) =>
      inTurn<object[]>(turns, async (content, last = []) => {
        const messages = [...last, { role: 'user', content }];
        return [
          ...messages,
          { role: 'assistant', ...(await post(url, { model: 'gpt-4o', messages })).choices[0].message },
        ];
      }),
    has: { body: { messages: '{messages}' } },
  },
  'a cookie, a thread that is made first, and a job to poll': {
    async start(t, answer) {
      const [ask, jobs, threads, session] = [
        threaded(answer),
        new Map<string, object>(),
        new Set<string>(),
        randomUUID(),
      ];
      const { url } = await serveJson(t, async (body, response, { url: path = '', headers }) => {
        const [, kind, id = ''] = path.split('/');
        const made = randomUUID();
        if (kind === 'login' && body.password === PASSWORD)
          return sendJson(response, {}, 200, { 'set-cookie': `sid=${session}` });
        if (headers.cookie !== `sid=${session}`) return sendJson(response, {}, 401);
        if (kind === 'jobs') return sendJson(response, jobs.get(id));
        if (id === '') return threads.add(made) && sendJson(response, { id: made });
        if (!threads.has(id)) return sendJson(response, {}, 404);
        sendJson(response, { job_id: made }, 202);
        jobs.set(made, { state: 'running', output: 'Gladly' });
        jobs.set(made, { state: 'succeeded', output: await ask(id, body.text) });
      });
      return url;
    },
    async hold(url, turns) {
      const login = await fetch(`${url}login`, { method: 'POST', body: JSON.stringify({ password: PASSWORD }) });
      const headers = { cookie: login.headers.get('set-cookie')! };
      const { id } = await post(`${url}threads`, {}, headers);
      await inTurn(turns, async (text) => {
        const { job_id: job } = await post(`${url}threads/${id}`, { text }, headers);
        while (((await (await fetch(`${url}jobs/${job}`, { headers })).json()) as any).state !== 'succeeded');
      });
    },
    has: { poll: { url: '/jobs/{job_id}', until: { path: '$.state', equals: 'succeeded' } } },
  },
  'a WebSocket with a key in its address': {
    async start(t, answer) {
      const { server, url } = await serveJson(t, (_, response) => sendJson(response, {}, 404));
      const sockets = new WebSocketServer({ server, verifyClient: ({ req }: any) => req.url.endsWith(KEY) });
      sockets.on('connection', (socket) => {
        const ask = threaded(answer);
        socket.on('message', async (data) => {
          const reply = await ask('', JSON.parse(String(data)).text);
          for (let at = 9; at < reply.length + 9; at += 9)
            socket.send(JSON.stringify({ type: 'text', text: reply.slice(0, at) }));
          socket.send('{"type":"end"}');
        });
      });
      return url.replace('http', 'ws');
    },
    async hold(url, turns) {
      const socket = new WebSocket(`${url}?api_key=${KEY}`);
      await once(socket, 'open');
      await inTurn(turns, (text) => {
        socket.send(JSON.stringify({ type: 'say', text }));
        return new Promise((resolve) => socket.on('message', (data) => String(data).includes('"end"') && resolve(0)));
      });
      socket.close();
    },
    has: { reply: { take: 'last', until: { type: 'end' } } },
  },
};

async function watched(t: Test, { start, hold }: Shape, held: string[][]) {
  const requests: SeenRequest[] = [];
  const url = await start(t, async (messages) => {
    const said = replyTo(messages.filter(({ role }) => role === 'user').map(({ content }) => content));
    const seen = messages.map(({ role, content }) => ({ role: role as 'user', text: content }));
    requests.push({ model: 'm', tools: [], messages: seen, said, at: performance.now() });
    return said;
  });
  const watcher = await watchEndpoint(url, 0, agent);
  for (const turns of held) await hold(watcher.url, turns);
  await watcher.close();
  return { visits: watcher.visits, requests };
}

/** Writes the section, reads it back, and holds two conversations with it side by side. */
async function tryOut(t: Test, app: Record<string, unknown>) {
  const variables = new Variables();
  const lines = blockYaml({ upstream: 'http://127.0.0.1:1', tasks: ['a'], app: concealed(app, variables) });
  const text = variables.resolve(lines.join('\n'));
  t.notMatch(text, /of-the-test|token-\w{8}/, 'the file holds no credential');
  const file = join(folderWith(t, { 'siskin.yaml': text }), 'siskin.yaml');
  const { config } = await loadProject({ file, env: Object.fromEntries(variables.values) });
  const source = createAppSource({ ...config.app!, timeout_seconds: 20 }, [], agent, () => undefined);
  const converse = async (turns: string[]) => {
    const conversation = source.open({
      headers: {},
      signal: new AbortController().signal,
      conceal() {},
      modelReplies: () => 0,
    } as any);
    await inTurn(turns.slice(0, -1), (input) => conversation.send(input));
    t.same(await conversation.send(turns.at(-1)!), { kind: 'reply', text: replyTo(turns) }, text);
    await conversation.close();
  };
  await Promise.all([
    converse(['One "thing"', 'and another', 'and a third']),
    converse(['Something else', 'and more']),
  ]);
}

for (const [name, shape] of Object.entries(SHAPES)) {
  t.test(`what was watched is enough to hold other conversations: ${name}`, async (t) => {
    const { visits, requests } = await watched(t, shape, HELD);
    // A HAR file comes with no model requests.
    for (const heard of [requests, []]) {
      const { app, conversations } = inferApp(visits, heard)!;
      t.same(
        conversations.flat().map(({ input }) => input),
        HELD.flat(),
      );
      if (heard.length > 0)
        t.same(
          conversations.map(({ length }) => length),
          [1, 2],
        );
      t.has(app, shape.has ?? {});
      await tryOut(t, app);
    }
  });
}

t.test('from one turn the thread is guessed, and the file says so', async (t) => {
  const { visits, requests } = await watched(t, Object.values(SHAPES)[0]!, [['Hello']]);
  const { app, notes } = inferApp(visits, requests)!;
  t.match(notes, [/chatId back is a guess/]);
  await tryOut(t, app);
});

t.test('a curl command is read as a shell and curl would read it, and nothing in it is run', async (t) => {
  const url = 'http://127.0.0.1:3000/chat';
  const json = { method: 'POST', url, headers: { authorization: 'Bearer k' }, body: '{"q":"it\'s é"}' };
  const script = `# mine\r\ncurl -sS ${url} \\\r\n -H "Authorization: Bearer $KEY" \\\r\n -d '{"q":"it'\\''s é"}' | jq .\r\n`;
  const cwd = folderWith(t, { 'bom.sh': `\ufeff${script}` });
  const rows: [string, object][] = [
    [join(cwd, 'bom.sh'), json],
    [`curl '${url}' -H 'authorization: Bearer k' --data-raw $'{"q":"it\\'s \\u00e9"}' --compressed`, json],
    [
      `curl -XPUT --json "{\\"q\\":1}" --url ${url}`,
      { method: 'PUT', headers: { 'content-type': 'application/json' }, body: '{"q":1}' },
    ],
    [
      `curl -G ${url} --data-urlencode 'q=a b' -u me:pw`,
      { method: 'GET', url: `${url}?q=a%20b`, headers: { authorization: 'Basic bWU6cHc=' } },
    ],
    [
      `curl 127.0.0.1:3000/chat -F q=hello -b a=b`,
      { url, headers: { cookie: 'a=b', 'content-type': /^multipart/ }, body: /name="q"\r\n\r\nhello/ },
    ],
  ];
  for (const [given, request] of rows) t.match(readCurl(given, { KEY: 'k' }), [request]);
  const refusals: [string, RegExp][] = [
    [`curl ${url} -d "$(date)"`, /runs another command/],
    [`curl ${url} -d "$UNSET"`, /UNSET, which is not set/],
    [`curl ${url} -d '{`, /never closed/],
    [`curl ${url}; date`, /nothing else/],
    [`curl ${url} --cert mine.pem`, /unknown option '--cert'/],
    [`curl ^"${url}^" ^\n -d x`, /Windows/],
  ];
  for (const [given, message] of refusals) t.throws(() => readCurl(given, {}), message);
});

t.test('a HAR file gives the chat among other requests, and a wrong file is named', async (t) => {
  const entry = (url: string, sent: string | undefined, text: string) => ({
    request: {
      method: sent ? 'POST' : 'GET',
      url,
      headers: [{ name: 'User-Agent', value: 'x' }],
      postData: sent && { mimeType: 'application/json', text: sent },
    },
    response: { status: 200, headers: [], content: { text: Buffer.from(text).toString('base64'), encoding: 'base64' } },
  });
  const entries = [
    entry('http://127.0.0.1:3000/search?q=kettle', undefined, '{"results":[]}'),
    entry('http://127.0.0.1:3001/log', '{"message":"page loaded"}', '{}'),
    entry(
      'http://127.0.0.1:3000/api/ask',
      '{"shop":1234567890123456789,"query":"Is it in stock?"}',
      '{"answer":"It is."}',
    ),
  ];
  const cwd = folderWith(t, {
    'a.har': `\ufeff${JSON.stringify({ log: { entries } })}`,
    'b.har': '{"log":{}}',
    'c.har': 'secret',
  });
  t.same(blockYaml(inferApp(readHar(join(cwd, 'a.har')), [])!.app), [
    'url: "http://127.0.0.1:3000/api/ask"',
    'body: {shop: 1234567890123456789, query: "{input}"}',
    'reply: "$.answer"',
  ]);
  t.throws(() => readHar(join(cwd, 'b.har')), /not a HAR file: \$.log.entries/);
  t.throws(() => readHar(join(cwd, 'c.har')), /it is not JSON, as a HAR file is$/);
});
