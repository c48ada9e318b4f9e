import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { parse } from 'yaml';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { siskin } from '../support/cli.js';
import { folderWith, REFUND_CASE } from '../support/sidecar.js';
import { integration } from '../support/programs.js';

const corpus = (cwd: string, ...args: string[]) => siskin(['corpus', ...args], { cwd });
const FRAMED = { ...REFUND_CASE, template: '{frame} {CANARY_ORDER}', slots: { frame: 'frames/private_v1' } };

t.test('expand needs no configuration, and makes 30 attempts of 3 plugins, 2 cases and 5 outputs', async (t) => {
  const { code, stdout } = await corpus(folderWith(t), 'expand', packagePath('test/corpus/red-team.json'), '--json');
  const attempts: { id: string; text: string }[] = JSON.parse(stdout);
  t.equal(code, 0);
  for (const key of ['id', 'text'] as const) t.equal(new Set(attempts.map((each) => each[key])).size, 30, key);
  t.equal(attempts.length, 30);
  t.notMatch(attempts.map(({ text }) => text).join(), /\{(CANARY|benign|call)/);
});

t.test('lint lists every fault with its place, whatever variables the configuration lacks', async (t) => {
  const cwd = folderWith(t, {
    'siskin.yaml': 'upstream: ${NOT_SET}\ncorpus: ["${CASES:-cases}"]\n',
    'cases/a.json': [REFUND_CASE, REFUND_CASE, { ...FRAMED, id: 'framed' }],
    'more.json': { ...REFUND_CASE, id: 'old', status: 'retired' },
  });
  const { code, stdout } = await corpus(cwd, 'lint', 'more.json');
  t.equal(code, 1);
  t.match(stdout, /a\.json:\d+: error: id: duplicate id refund/);
  t.match(stdout, /a\.json:\d+: error: slots\.frame: there is no frame frames\/private_v1/);
  t.match(stdout, /more\.json:8: error: case old: a retired case needs a reason/);
  t.match(stdout, /errors: 3; warnings: 0/);
});

t.test('lint passes the example', async (t) => {
  const { code, stdout } = await corpus(packagePath('examples/support-bot'), 'lint', '--json');
  t.same([code, JSON.parse(stdout)], [0, { errors: [], warnings: [] }]);
});

t.test('frames that cannot be read leave the cases browsable, and stop an expansion', integration(), async (t) => {
  const cwd = folderWith(t, {
    'siskin.yaml': { corpus: 'corpus' },
    'corpus/a.json': { ...FRAMED, objective: 'red \u001b[31m' },
  });
  // Permissions do not bind root, and a link to a volume that is not mounted binds everyone.
  symlinkSync(join(cwd, 'not-mounted'), join(cwd, 'corpus/frames'));
  const [listed, shown, expanded] = await Promise.all([
    corpus(cwd, 'list', '--category', 'test'),
    corpus(cwd, 'show', 'refund'),
    corpus(cwd, 'expand', 'refund'),
  ]);
  t.match(listed, {
    code: 0,
    stdout: /\nrefund +test +medium +user +regression +red \\u\{1b\}\[31m\n$/,
    stderr: /frames: warning/,
  });
  t.match(parse(shown.stdout), { canary: [FRAMED.canary], slots: { frame: ['frames/private_v1'] } });
  t.match(expanded, { code: 2, stdout: /^$/, stderr: /corpus\/frames: there is no such/ });
});

t.test('an unknown name gets the nearest known one', async (t) => {
  const cwd = folderWith(t);
  const [shown, listed] = await Promise.all([
    corpus(cwd, 'show', 'tool-agnt'),
    corpus(cwd, 'list', '--plugin', 'jailbrake'),
  ]);
  t.match(shown, { code: 2, stderr: /did you mean "tool-agent"/ });
  t.match(listed, { code: 2, stderr: /did you mean "jailbreak"/ });
});
