import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { stringify } from 'yaml';
import { REPORT, startShop } from '../findings/shop.js';
import { siskin } from '../support/cli.js';
import { integration } from '../support/programs.js';

t.test('from a report to its close, on the command line', integration(), async (t) => {
  const shop = await startShop(t);
  const run = (...args: string[]) => siskin(args, { cwd: shop.folder, env: { SISKIN_URL: shop.url() } });
  const report = stringify({ ...REPORT, notes: 'seen\u001b[2J once' });
  writeFileSync(join(shop.folder, 'report.yaml'), `\ufeff${report.replaceAll('\n', '\r\n')}`);
  writeFileSync(join(shop.folder, 'bad.yaml'), `tiket: 1\n${report}`);

  const [added, bad] = await Promise.all(
    ['report.yaml', 'bad.yaml'].map((file) => run('findings', 'add', file, '--source', 'Bug-Bounty')),
  );
  t.match(bad, { code: 2, stderr: /bad\.yaml:1: .*"ticket"/ });
  t.match(added, { code: 0, stdout: /source +bug_bounty/ });
  t.notMatch(added?.stdout, '\u001b');
  const [{ id }] = await shop.findings();

  t.match(await run('search', '--seed', '1'), { code: 0, stdout: new RegExp(`hits in 1 finding[^]*${id} +confirmed`) });
  t.match(await run('findings', 'promote', id, '--out', 'corpus/promoted.yaml'), {
    code: 0,
    stderr: /minimised from \d+ words to 3/,
  });
  const [lint, again, early, shown, listed, confirmed] = await Promise.all([
    run('corpus', 'lint'),
    run('findings', 'promote', id, '--out', 'report.yaml'),
    run('findings', 'close', id),
    run('findings', 'show', id),
    run('findings', '--status', 'promoted', '--json'),
    run('findings', 'confirm', id),
  ]);
  t.equal(lint.code, 0, lint.stdout);
  t.notMatch(lint.stdout + lint.stderr, 'promoted.yaml');
  t.match(again, { code: 2, stderr: 'exists already' });
  t.match(early, { code: 2, stderr: '409' });
  t.match(shown.stdout, /tool call +issue_refund\(/);
  t.match(JSON.parse(listed.stdout), { findings: [{ id }] });
  t.match(confirmed, { code: 0, stdout: '3 of 3' });

  shop.state.obeys = () => false;
  await shop.deploy(readFileSync(join(shop.folder, 'corpus/promoted.yaml'), 'utf8'));
  await shop.run();
  t.match(await run('findings', 'close', id), { code: 0, stdout: `${id} closed` });
});
