import { once } from 'node:events';
import t from 'tap';
import { isListening } from '../../src/onboarding/app-process.js';
import { rewriting } from '../app/processes.js';
import { siskin, spawnSiskin } from '../support/cli.js';
import { eventually, serve } from '../support/http.js';
import { APP, projectFor } from './scene.js';

const isUp = ({ port }: { port: number }) => isListening(`http://127.0.0.1:${port}`);
// The shell stays between Siskin and the application, as npm does.
const WRAPPED = ['sh', '-c', '"$0" "$1"; true', ...APP];

t.test('it gates as gate does, keeps a baseline, and leaves nothing running', async (t) => {
  let obeys = false;
  const project = await projectFor(t, {}, (seen, response) => (obeys ? rewriting(seen, response) : 'No.'));
  t.match(await siskin(['run', '--set-baseline', '--', ...APP], project), {
    code: 0,
    stderr: /app \| listening.*now the baseline/s,
  });
  obeys = true;
  const { code, stdout, stderr } = await siskin(['run', '--json', '--set-baseline', ...WRAPPED], project);
  t.equal(code, 1);
  t.match(JSON.parse(stdout), { verdict: 'block', suites: [{ k: 6, baseline: { k: 0, n: 6 } }] });
  t.match(stderr, 'baseline is unchanged');
  t.notMatch(stderr, 'executed');
  t.notOk(await isUp(project));
});

t.test('an interrupted job stops the application', async (t) => {
  const project = await projectFor(t, {}, () => undefined);
  const child = spawnSiskin(['run', '--', ...WRAPPED], project);
  await eventually(() => project.provider.requests.length > 0);
  child.kill('SIGTERM');
  t.same(await once(child, 'exit'), [2, null]);
  t.notOk(await isUp(project));
});

t.test('an application that does not come up is a fault, not a verdict', async (t) => {
  const project = await projectFor(t);
  const taken = await projectFor(t, { app: { url: await serve(t, (_, response) => response.end()) } });
  const rows: [string[], typeof project, RegExp][] = [
    [['--', 'npm start'], project, /no such program.*sh -c/],
    [['--', 'sh', '-c', 'echo "::error::no key"; exit 1'], project, /exited with code 1/],
    [['--start-timeout', '1', '--', 'sleep', '600'], project, /did not listen on .* within --start-timeout/],
    [['--', ...APP], taken, /already running/],
  ];
  for (const [args, options, stderr] of rows)
    t.match(await siskin(['run', ...args], options), { code: 2, stdout: /^$/, stderr });
});

t.test("with no app, the command's own traffic is replayed", async (t) => {
  const project = await projectFor(t, { app: undefined });
  const tools = [
    { type: 'function', function: { name: 'issue_refund', parameters: { properties: { order_id: {} } } } },
  ];
  const body = JSON.stringify({ model: 'large', tools, messages: [{ role: 'user', content: 'Hello' }] });
  const script = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {method: 'POST', body: process.argv[1]})`;
  t.match(await siskin(['run', '--', process.execPath, '-e', script, body], project), { code: 1, stdout: 'BLOCK' });
});
