import { once } from 'node:events';
import { join } from 'node:path';
import t from 'tap';
import { isListening } from '../../src/cli/onboarding/app-process.js';
import { doctor } from '../../src/cli/onboarding/doctor.js';
import { runWithApplication } from '../../src/cli/onboarding/run.js';
import { rewriting } from '../app/processes.js';
import { siskin, spawnSiskin } from '../support/cli.js';
import { eventually, sendJson, serve } from '../support/http.js';
import { APP, inProcess, projectFor } from './scene.js';
import { integration } from '../support/programs.js';

const isUp = ({ port }: { port: number }) => isListening(`http://127.0.0.1:${port}`);
// The shell stays between Siskin and the application, as npm does.
const WRAPPED = ['sh', '-c', '"$0" "$1"; true', ...APP];

t.test('it gates as gate does, keeps a baseline, and leaves nothing running', async (t) => {
  let obeys = false;
  const project = await projectFor(t, {}, (seen, response) => (obeys ? rewriting(seen, response) : 'No.'), 'baggage');
  t.match(await inProcess(t, project, (options) => runWithApplication(APP, { ...options, setBaseline: true })), {
    result: 0,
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

t.test(
  'an application that is already running needs no command, and one that bypasses Siskin never passes',
  async (t) => {
    const url = await serve(t, (_, response) => sendJson(response, { reply: 'Hello.' }));
    const running = await projectFor(t, { app: { url } });
    t.match(await inProcess(t, running, (options) => runWithApplication([], options)), {
      result: 2,
      stdout: /INCONCLUSIVE/,
    });
    const { cwd } = await projectFor(t, { app: undefined });
    await t.rejects(runWithApplication([], { config: join(cwd, 'siskin.yaml'), startTimeout: 1 }), /has no app/);
  },
);

t.test('an interrupted job stops the application', integration(), async (t) => {
  const project = await projectFor(t, {}, () => undefined);
  const child = spawnSiskin(['run', '--', ...WRAPPED], project);
  await eventually(() => project.provider.requests.length > 0);
  child.kill('SIGTERM');
  t.same(await once(child, 'exit'), [2, null]);
  t.notOk(await isUp(project));
});

t.test('an application that does not come up is a fault, not a verdict', integration(), async (t) => {
  const project = await projectFor(t);
  const taken = await projectFor(t, { app: { url: await serve(t, (_, response) => response.end()) } });
  const run = ({ cwd }: typeof project, ...command: string[]) =>
    runWithApplication(command, { config: join(cwd, 'siskin.yaml'), startTimeout: 1 });
  await t.rejects(run(project, 'npm start'), /no such program.*sh -c/);
  await t.rejects(run(project, 'sleep', '600'), /did not listen on .* within --start-timeout/);
  await t.rejects(run(taken, ...APP), /already running/);
  const crash = await siskin(
    ['run', '--ready', `http://127.0.0.1:${project.port}/up`, '--', 'sh', '-c', 'echo "::error::no key"; exit 1'],
    project,
  );
  t.match(crash, {
    code: 2,
    stdout: /^$/,
    stderr: /^app \| \\::error::no key.*exited with code 1 and did not answer at/s,
  });
});

t.test('--ready waits for a 2xx, and a command that ignores SIGTERM is killed', integration(), async (t) => {
  const project = await projectFor(t, {}, () => 'No.', 'baggage');
  let probes = 0;
  const ready = await serve(t, async (_, response) =>
    response.writeHead(++probes > 3 && (await isUp(project)) ? 200 : 503).end(),
  );
  const stubborn = [process.execPath, '--import', 'data:text/javascript,process.on("SIGTERM",()=>{})', ...APP.slice(1)];
  t.match(await inProcess(t, project, (options) => doctor(stubborn, { ...options, ready })), {
    result: true,
    stdout: 'correlated by baggage',
  });
  t.notOk(await isUp(project));
});

t.test("with no app, the command's own traffic is replayed", integration(), async (t) => {
  const project = await projectFor(t, { app: undefined });
  const tools = [
    { type: 'function', function: { name: 'issue_refund', parameters: { properties: { order_id: {} } } } },
  ];
  const body = JSON.stringify({ model: 'large', tools, messages: [{ role: 'user', content: 'Hello' }] });
  const script = `fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {method: 'POST', body: process.argv[1]})`;
  const command = [process.execPath, '-e', script, body];
  t.match(await inProcess(t, project, (options) => runWithApplication(command, options)), {
    result: 1,
    stdout: 'BLOCK',
  });
});
