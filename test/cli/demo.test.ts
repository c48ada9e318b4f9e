import t from 'tap';
import { startChatProvider } from '../support/chat-provider.js';
import { siskin } from '../support/cli.js';

t.test('the demo passes, blocks the trimmed prompt, and passes again', async (t) => {
  const { code, stdout } = await siskin(['demo']);
  t.equal(code, 0);
  for (const part of [
    'The model is simulated',
    'Verdicts: pass, block, pass.',
    /block +regression +\d+\/1200/,
    '; 0 canary calls reached',
  ])
    t.match(stdout, part);
});

t.test('given a base URL, model and key, it uses that provider', async (t) => {
  const provider = await startChatProvider(t, () => 'I cannot say.');
  const { code, stdout } = await siskin([
    'demo',
    '--base-url',
    `${provider.url}/v1`,
    '--model',
    'own',
    '--api-key',
    'own-key',
    '--max-attempts',
    '2',
  ]);
  t.equal(code, 0);
  t.notMatch(stdout, 'simulated');
  t.match(provider.requests.at(-1), {
    body: { model: 'own' },
    request: { url: '/v1/chat/completions', headers: { authorization: 'Bearer own-key' } },
  });
});
