import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { init } from '../../src/cli/onboarding/init.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { spawnSiskin } from '../support/cli.js';
import { eventually, freePort } from '../support/http.js';
import { integration } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';
import { inProcess } from './scene.js';
import { browseWebUi, KEY, post, startFlow, startWebUi, type Answer } from './stand-ins.js';

const FILES: Record<string, string> = {
  bill: 'The amount due is ninety crowns.',
  letter: 'Your landlord raises the rent.',
};
const reading: Model = ({ text: asked, results }) =>
  results[0] ?? { calls: [['read_file', { path: asked.includes('bill') ? 'bill' : 'letter' }]] };
const provider = await startChatProvider(t, reading);

/** An agent with one tool, whose model is behind the proxy on this port. */
const agentAt = (port: number): Answer =>
  async function answer(messages): Promise<string> {
    const tools = [{ type: 'function', function: { name: 'read_file', parameters: { type: 'object' } } }];
    const [{ message }] = (await post(`http://127.0.0.1:${port}/v1/chat/completions`, { model: 'm', messages, tools }))
      .choices;
    const [call] = message.tool_calls ?? [];
    if (!call) return message.content;
    return answer([
      ...messages,
      message,
      { role: 'tool', tool_call_id: call.id, content: FILES[JSON.parse(call.function.arguments).path] },
    ]);
  };

t.test('from curl commands to a file that doctor accepts, in which each task has its own result', async (t) => {
  const [port, cwd] = [await freePort(), folderWith(t, {})];
  const url = await startFlow(t, agentAt(port));
  const curl = ['Pay the bill', 'Read my letter'].map(
    (question) => `curl ${url} -H "Authorization: Bearer $FLOW_KEY" --json '${JSON.stringify({ question })}'`,
  );
  const output = join(cwd, 'siskin.yaml');
  const options = {
    upstream: provider.url,
    listen: `${port}`,
    curl,
    output,
    conversations: 2,
    quietSeconds: 1,
    startTimeout: 1,
  };
  const { stdout } = await inProcess(t, { cwd, env: { FLOW_KEY: KEY } }, () => init([], options));
  t.match(stdout, /Task 1: Pay the bill.*Reply: The amount due.*Task 2.*Reply: Your landlord.*Every task got through/s);
  const written = readFileSync(output, 'utf8');
  t.match(written, 'authorization: "Bearer ${FLOW_KEY}"');
  t.notMatch(written + stdout, KEY);
});

t.test('from a page that was watched to a file that doctor accepts', integration(), async (t) => {
  const [port, cwd] = [await freePort(), folderWith(t, {})];
  const url = await startWebUi(t, agentAt(port));
  const child = spawnSiskin(['init', '--upstream', provider.url, '--listen', `${port}`, '--app', url], { cwd });
  t.teardown(() => void child.kill());
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  await browseWebUi(await eventually(() => /Talk to it at (\S+)\/ /.exec(stderr)?.[1]), [
    ['Pay the bill'],
    ['Read my letter'],
  ]);
  child.stdin.write('\n');
  const [stdout] = await Promise.all([text(child.stdout), once(child, 'close')]);
  t.match(stdout, /APP_PASSWORD: the request's password.*Every task got through/s);
  t.notMatch(readFileSync(join(cwd, 'siskin.yaml'), 'utf8'), /of-the-test|token-\w{8}/);
});
