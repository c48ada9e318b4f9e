import { Registry } from 'prom-client';
import t from 'tap';
import { registerProxyMetrics } from '../../src/edges/metrics/proxy-metrics.js';

t.test('a scrape counts every answered request once, however many there were since the last', async (t) => {
  const registry = new Registry();
  const onAnswered = registerProxyMetrics(registry);
  let total = 0;
  for (const more of [0, 1, 0, 256, 1000]) {
    for (let sent = 0; sent < more; sent += 1) onAnswered('ordinary', 0.5);
    onAnswered('trial', 3);
    total += more;
    const lines = (await registry.metrics()).replaceAll('siskin_proxy_first_byte_seconds', '').split('\n');
    t.ok(lines.includes(`_count{traffic="ordinary"} ${total}`));
    t.ok(lines.includes(`_sum{traffic="ordinary"} ${total / 2}`));
    t.ok(lines.includes('_bucket{le="0.25",traffic="ordinary"} 0'));
  }
  t.match(await registry.metrics(), '_count{traffic="trial"} 5\n');
});
