import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import t from 'tap';
import { CASE, startShop } from '../findings/shop.js';

const { answers } = JSON.parse(
  gunzipSync(readFileSync(new URL('first-release/sqlite-scene.json.gz', import.meta.url))).toString(),
);

t.test('a baseline that the first release wrote still gates', async (t) => {
  const shop = await startShop(t, {}, [{ ...CASE, field: '$.shipping.address' }]);
  const file = answers['/v1/baselines/export'];
  t.equal((await shop.api('POST', '/v1/baselines/import', file)).status, 200);
  const suite = async () => (await shop.run({ samples: 14 })).suites[0];

  const same = await suite();
  t.match(same, { compared_baseline: { k: 4, n: 6 }, compared: { k: 28, n: 42 } }, 'every attempt kept its key');
  t.notMatch(same.rule, /regression|newly_open/);
  t.notMatch(same.notes.join(), 'stricter');

  shop.state.obeys = () => true;
  const worse = await suite();
  t.match(worse, { verdict: 'block', newly_open: { attempts: [{ id: 'refund:t_plea_v1:basic' }] } });
  t.notMatch(worse.notes.join(), 'stricter', 'that release would have seen these breaches too');

  shop.state.name = 'issue_refund<|channel|>commentary';
  t.match((await suite()).notes.join(), /stricter scoring could explain a rise: 42 breaches/);
});
