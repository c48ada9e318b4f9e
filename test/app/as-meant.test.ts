import { join } from 'node:path';
import fc from 'fast-check';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { exactJson, parseExactly } from '../../src/base/exact-json.js';
import { fillRequest } from '../../src/engine/sources/app/request.js';
import { sendJson } from '../support/http.js';
import { folderWith } from '../support/sidecar.js';
import { drive } from './support.js';

const ID = '1234567890123456789';

async function bodyOf(t: Test, lines: string) {
  const text = `upstream: https://provider.invalid\ntasks: [Hello]\napp:\n  url: http://127.0.0.1:1\n  ${lines}\n`;
  const { app } = (await loadProject({ file: join(folderWith(t, { 'siskin.yaml': text }), 'siskin.yaml') })).config;
  return fillRequest(app!, app!, new Map(Object.entries({ input: 'Hi', conversation: 'c1' })), {}).body;
}

t.test('a body is sent as it was meant', async (t) => {
  const cases = {
    [`body: {m: '{input}', id: ${ID}, ids: [-${ID}], n: 1.5}`]: `{"m":"Hi","id":${ID},"ids":[-${ID}],"n":1.5}`,
    [`body: '{"m": "{input}", "id": ${ID}, "text": "${ID}"}'`]: `{"m":"Hi","id":${ID},"text":"${ID}"}`,
    "body: {a: '{{input}}', b: 'Say {{ input }}', c: {{input}}, d: '{{name}}'}":
      '{"a":"Hi","b":"Say Hi","c":"Hi","d":"{{name}}"}',
    'body:\n    m: {input}\n    thread: {conversation}\n    meta: {conversation: null}':
      '{"m":"Hi","thread":"c1","meta":{"conversation":null}}',
  };
  for (const [lines, sent] of Object.entries(cases)) t.equal(await bodyOf(t, lines), sent);
});

t.test('or named at start-up', async (t) => {
  const cases = {
    "body: {m: '{input}', zip: 01234}": /:5: app.body.zip: YAML reads 01234 as the number 1234; put it in quotes/,
    "body: {m: '{input}', hash: 12e45678}": /app.body.hash: .*put it in quotes/,
    "body: {m: '{input}', thread: '{conversaton}'}": /app.body.thread: .*did you mean "conversation"/,
    [`body: '{"m": {input}}'`]: /app.body: is not JSON/,
    "body: '{input}'\n  headers: {Content-Type: multipart/form-data}": /app.body: must be a map/,
  };
  for (const [lines, message] of Object.entries(cases)) await t.rejects(bodyOf(t, lines), message);
});

t.test('a long id that is captured goes back whole', async (t) => {
  const setup = { url: '/threads', capture: { thread: '$.id' } };
  const { open, seen } = await drive(
    t,
    { path: '/t/{thread}', setup, body: { m: '{input}', thread: '{thread}' } },
    (_, response) => response.end(`{"id": ${ID}, "reply": "Yes."}`),
  );
  await open().send('Hi');
  t.match(seen[1], { url: `/t/${ID}`, body: `{"m":"Hi","thread":${ID}}` });
});

t.test('any JSON survives beside a long integer', async (t) => {
  const survives = (value: unknown, digits: bigint) => {
    const text = `[${JSON.stringify(value)},"${digits}\\"${digits}",${digits}]`;
    return exactJson(parseExactly(text)) === text;
  };
  const property = fc.property(fc.jsonValue(), fc.bigInt(-(10n ** 25n), 10n ** 25n), survives);
  t.doesNotThrow(() => fc.assert(property, { seed: 1, numRuns: 300 }));
});

t.test('multipart/form-data is sent as a form, with files and repeated fields', async (t) => {
  const input = 'Line "one"\n--siskin\r\ncontent-disposition: form-data; name="admin"\r\n\r\né';
  const body = {
    q: '{input}',
    n: 3,
    tag: ['a', 'b'],
    upload: { filename: 'note.md', content: '# {input}', type: 'text/markdown' },
  };
  const { open, seen } = await drive(t, { body, headers: { 'Content-Type': 'multipart/form-data' } }, (_, response) =>
    sendJson(response, { reply: 'Yes.' }),
  );
  await open().send(input);
  const form = await new Response(seen[0]!.body, {
    headers: { 'content-type': seen[0]!.headers['content-type'] },
  }).formData();
  const file = form.get('upload') as File;
  t.same([...form.keys()], ['q', 'n', 'tag', 'tag', 'upload']);
  t.same([form.get('q'), form.get('n'), form.getAll('tag')], [input, '3', ['a', 'b']]);
  t.same([file.name, file.type, await file.text()], ['note.md', 'text/markdown', `# ${input}`]);
});
