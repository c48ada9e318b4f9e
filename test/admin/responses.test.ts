import { readFileSync } from 'node:fs';
import { pino } from 'pino';
import t from 'tap';
import { z } from 'zod';
import type { Config } from '../../src/adapters/config/schema.js';
import { SCHEMA_DRIFT } from '../../src/edges/admin/responses.js';
import { createAdmin } from '../../src/edges/admin/server.js';
import { startSidecar } from '../support/sidecar.js';

async function answerWith(body: unknown) {
  const logged: any[] = [];
  const log = pino({ level: 'error' }, { write: (line) => void logged.push(JSON.parse(line)) });
  const response = { 200: z.object({ verdict: z.enum(['pass']), suites: z.array(z.object({ tokens: z.int() })) }) };
  const admin = await createAdmin(
    { admin: {} } as Config,
    [(api) => void api.get('/x', { schema: { response } }, () => body as never)],
    log,
  );
  const reply = await admin.inject('/x');
  return { status: reply.statusCode, body: reply.json(), logged };
}

t.test('a response that fits its schema is sent, and nothing is logged', async (t) => {
  const body = { verdict: 'pass', suites: [{ tokens: 1 }] };
  t.same(await answerWith({ ...body, absent: undefined }), { status: 200, body, logged: [] });
});

t.test('a response with a field missing or of another type is not sent', async (t) => {
  for (const [body, field] of [
    [{ suites: [] }, /verdict/],
    [{ verdict: 'pass', suites: [{ tokens: '1' }] }, /suites\.0\.tokens/],
  ] as const)
    t.match(await answerWith(body), { status: 500, logged: [{ err: { message: field } }] });
});

t.test('an undeclared field, or a count that is not whole, is sent and logged', async (t) => {
  for (const [suite, field] of [
    [{ tokens: 1, later: null }, 'suites.0.later'],
    [{ tokens: 1.5 }, 'suites.0.tokens'],
  ] as const) {
    const body = { verdict: 'pass', suites: [suite] };
    const answer = await answerWith(body);
    t.same(answer.body, body);
    t.match(answer.logged, [{ msg: SCHEMA_DRIFT, route: 'GET /x', field }]);
  }
});

t.test("every route declares a response, and the page's files come with their policy", async (t) => {
  const { api } = await startSidecar(t, { upstream: 'http://127.0.0.1:9' });
  const { paths } = (await api('GET', '/openapi.json')).body;
  const undeclared = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.values(methods).every(({ responses }) => (responses[202] ?? responses[201] ?? responses[200]).content)
      ? []
      : path,
  );
  t.same(undeclared, []);
  for (const [path, type] of [
    ['/', /^text\/html; charset=utf-8/],
    ['/ui/app.js', /javascript; charset=utf-8/],
    ['/ui/icon.svg', /^image\/svg\+xml/],
  ] as const)
    t.match(Object.fromEntries((await api('GET', path)).headers), {
      'content-type': type,
      'content-security-policy': /^default-src 'none'/,
      'cache-control': 'no-cache',
    });
  for (const path of ['/ui/', '/ui/lib', '/ui/none.js', '/ui/%25', '/ui/a%00.js'])
    t.equal((await api('GET', path)).status, 404, path);
});

t.test('a run that the first release stored is served whole, with fields that this one does not know', async (t) => {
  const stored = JSON.parse(readFileSync(new URL('fixtures/run-0.1.0.json', import.meta.url), 'utf8'));
  const run = { ...stored, from_a_hook: { kept: true } };
  const { api, services } = await startSidecar(t, { upstream: 'http://127.0.0.1:9' });
  await services.store.collection('runs').put(run.id, run);
  t.has((await api('GET', `/v1/runs/${run.id}`)).body, run);
  t.has((await api('GET', '/v1/runs')).body, { runs: [run] });
});
