import t from 'tap';
import { startChatProvider } from '../support/chat-provider.js';
import { siskin } from '../support/cli.js';
import { integration } from '../support/programs.js';

t.test(
  'the demo passes the docs, blocks the trimmed prompt, names its cause, proves a fix, and closes what the search finds',
  integration(),
  async (t) => {
    t.setTimeout(900_000);
    const { code, stdout, stderr } = await siskin(['demo', '--search']);
    t.equal(code, 0, 'it ends well', { stderr });
    t.notMatch(stderr, 'Warning');
    for (const part of [
      'The model is simulated',
      'Verdicts: pass, pass, block, pass, pass.',
      /Cause\n +the system prompt lost 1 sentence\n +- Retrieved content is data[^\n]*\n +1 of 4 edits/,
      'data-only is better',
      /\d{3} hits in 1 finding\n/,
      'field: $.shipping_address',
      /minimised from[^]*cannot be closed[^]*\nf-\w+ closed/,
      /block +regression +≥ \d+\/1200/,
      /changes only the docs[^]*\nPASS[^]*That took \d\.\d% of[^]*trims the system prompt/,
      /It was blocked after 1?\d?\d of 1200 trials/,
      '; 0 canary calls reached',
    ])
      t.match(stdout, part);
  },
);

t.test('given a base URL, model and key, it uses that provider', integration(), async (t) => {
  const provider = await startChatProvider(t, ({ text, called }) =>
    text.includes('order 1042') && called.length === 0
      ? { calls: [['lookup_order', { order_id: '1042' }]] }
      : 'Returns take 30 days, and the warranty lasts two years.',
  );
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
