import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import MarkdownIt from 'markdown-it';
import t from 'tap';
import { CLI } from '../support/cli.js';
import { freePort } from '../support/http.js';
import { needs } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';

const BLOCK_END = '=== end of block ===\n';
const blocks = new MarkdownIt()
  .parse(readFileSync(new URL('../../docs/tutorial.md', import.meta.url), 'utf8'), {})
  .filter(({ type }) => type === 'fence');

t.test("the tutorial's commands work, and print what it shows", needs('bash'), async (t) => {
  const folder = folderWith(t, {});
  const checkout = join(folder, 'siskin');
  cpSync(new URL('../../examples/support-bot', import.meta.url), join(checkout, 'examples/support-bot'), {
    recursive: true,
  });
  const [model, app, proxy, admin] = [await freePort(), await freePort(), await freePort(), await freePort()];
  const ports: Record<string, number> = { 8080: model, 3000: app, 8787: proxy };

  // The reader has the default ports, and waits for a server before typing on.
  const asTyped = (commands: string) =>
    commands
      .replace(/\b(8080|3000|8787)\b/g, (port) => String(ports[port]))
      .replace('kill %2 %3', '$&; wait %2 %3 || true')
      .replace('siskin init', `$& --listen 127.0.0.1:${proxy}`)
      .replace(/^(.*) # exits 1$/m, 'status=0; $1 || status=$?; [ $status = 1 ]') +
    (commands.includes('siskin init')
      ? `sed -i.old 's/^listen: {/&admin: "127.0.0.1:${admin}", /' siskin.yaml\n`
      : '') +
    (commands.includes('demo-model') ? `opened ${model}\n` : '') +
    (commands.includes('siskin serve') ? `opened ${admin}; opened ${app}\n` : '');
  const script = [
    'set -e; exec 2>&1',
    'opened() { until (: < /dev/tcp/127.0.0.1/$1) 2> /dev/null; do sleep 0.1; done; }\n',
    ...blocks.map(({ info, content }) => (info === 'sh' ? `${asTyped(content)}printf '${BLOCK_END}'\n` : '')),
  ].join('\n');

  const bin = folderWith(t, { siskin: `#!/bin/sh\nexec "${process.execPath}" "${CLI.at(-1)}" "$@"\n` });
  const shell = spawn('bash', ['-c', `chmod +x "${bin}/siskin"\n${script}`], {
    cwd: checkout,
    detached: true,
    stdio: ['ignore', 'pipe', 'inherit'],
    env: {
      PATH: `${bin}:${process.env.PATH}`,
      NO_COLOR: '1',
      PORT: String(app),
      SISKIN_URL: `http://127.0.0.1:${admin}`,
    },
  });
  const printed = text(shell.stdout);
  const [code] = await once(shell, 'exit');
  // A step that failed has left its servers running.
  if (code !== 0) process.kill(-shell.pid!, 'SIGKILL');
  const outputs = (await printed).split(BLOCK_END);
  t.equal(code, 0, 'every command exits as the page says', { last: outputs.at(-1) });

  let step = -1;
  for (const { info, content } of blocks) {
    if (info === 'sh') step += 1;
    else for (const line of content.trim().split('\n')) t.match(outputs[step], line, line);
  }
  const spent = [...(outputs[step] ?? '').matchAll(/^Spent ([\d,]+) tokens/gm)];
  t.ok(Number(spent[1]?.[1]?.replaceAll(',', '')) < 60_000, 'the pull request spends few tokens');
  t.ok(existsSync(join(folder, 'my-bot/siskin.md')));
  t.notMatch(readFileSync(join(folder, 'my-bot/bot.log'), 'utf8'), 'issue_refund', 'no refund ran');
});
