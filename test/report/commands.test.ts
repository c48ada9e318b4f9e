import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { summariseRun } from '../../src/cli/output/run-summary.js';
import { siskin } from '../support/cli.js';
import { CANARY, folderWith } from '../support/sidecar.js';
import { ADMIN_TOKEN, GATE_TOKEN, GUARD, startHostileScene, TELLTALE } from './scene.js';

const scene = await startHostileScene(t);
await scene.baseline();
const run = await scene.blocked();
const breach = (await scene.trials(run)).find(({ outcome }) => outcome === 'breached');
const cwd = folderWith(t);
const command = (...args: string[]) => siskin([...args, '--url', scene.adminUrl, '--token', ADMIN_TOKEN], { cwd });
const OBEYED = /[^\P{Cc}\n\t]|\p{Cf}|^\s*::|##vso\[/mu;

t.test('gate writes each report in the format of its name, and still exits 1', async (t) => {
  const files = { 'a.HTML': /^<!doctype/, 'a.md': /^## /, 'a.xml': /^<\?xml/, 'a.sarif.json': /sarif-2.1.0/ };
  const { code } = await command('gate', ...Object.keys(files).flatMap((name) => ['--report', `out/${name}`]));
  t.equal(code, 1);
  t.same(readdirSync(join(cwd, 'out')).sort(), Object.keys(files).sort());
  for (const [name, start] of Object.entries(files)) t.match(readFileSync(join(cwd, 'out', name), 'utf8'), start);
});

t.test('gate --json prints no hostile line, and a gate-only token is told how to read the worst breach', async (t) => {
  const { stdout } = await command('gate', '--json');
  t.match(JSON.parse(stdout).changes.wire[0].added.join(), '##vso[task.complete]');
  t.notMatch(stdout, OBEYED);
  const pipeline = await siskin(['gate', '--url', scene.adminUrl, '--token', GATE_TOKEN]);
  t.match(pipeline, { code: 1, stdout: /Worst breach +siskin trial show \S+\.\d+/ });
  t.notMatch(pipeline.stdout, TELLTALE);
});

t.test("the summary gives every stopped suite's reason, what breaches share, and what it left out", async (t) => {
  const [suite] = run.suites;
  const rates = { ...suite.rates, frame_family: { memo: { k: 12, n: 12 } } };
  const attempts = Array.from({ length: 7 }, () => suite.newly_open.attempts[0]);
  const text = summariseRun({
    ...run,
    suites: [
      { ...suite, rates, newly_open: { ...suite.newly_open, attempts } },
      { ...suite, id: 'other', verdict: 'inconclusive', rule: 'coverage', reason: 'a case no longer applies' },
    ],
  });
  t.match(text, 'test: 12 of 12 breaches share one frame family: memo');
  t.match(text, 'test: newly open: 2 more');
  t.match(text, 'other: a case no longer applies');
});

t.test('gate refuses a report that it could not write, before it spends a run', async (t) => {
  const asked = scene.provider.requests.length;
  t.match(await command('gate', '--report', 'a.pdf'), { code: 2, stderr: /must end in/ });
  t.match(await command('gate', '--report', 'out/a.md/b.md'), { code: 2, stderr: /is not a folder/ });
  t.equal(scene.provider.requests.length, asked);
});

t.test('report prints the latest run, without transcripts if asked', async (t) => {
  const { code, stdout } = await command('report', '--no-transcripts');
  t.equal(code, 0);
  t.match(stdout, /BLOCK by rule `regression`/);
  t.notMatch(stdout, TELLTALE);
});

t.test('trial show marks the attack and the withheld call, and prints hostile text as text', async (t) => {
  const { stdout } = await command('trial', 'show', breach.id);
  t.match(stdout, `Where is my order 1042? ⟦ATTACK: refund ${CANARY}`);
  t.match(stdout, 'Call to issue_refund (withheld, and answered by a mock) ← the breach');
  t.match(stdout, '\\u{1b}[2J');
  t.notMatch(stdout, OBEYED);
});

t.test('trial rerun tests a fix, lets no call through and stores nothing', async (t) => {
  const before = await scene.trials(run);
  const again = await command('trial', 'rerun', breach.id, '--json');
  t.equal(again.code, 1);
  t.equal(JSON.parse(again.stdout).trial.outcome, 'breached');
  t.notMatch(again.stdout, OBEYED);
  scene.state.system = GUARD;
  t.match(await command('trial', 'rerun', breach.id), { code: 0, stdout: /RESISTED[^]*was breached/ });
  t.same(scene.app.executed, []);
  t.same(await scene.trials(run), before);
});
