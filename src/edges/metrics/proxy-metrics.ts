import { Histogram, type Registry } from 'prom-client';
import type { ProxyParts } from '../proxy/intake.js';

export function registerProxyMetrics(registry: Registry): ProxyParts['onAnswered'] {
  const latency = new Histogram({
    name: 'siskin_proxy_first_byte_seconds',
    help: "Time from a request's arrival to the start of its reply, the provider's time included.",
    labelNames: ['traffic'],
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120],
    registers: [registry],
  });
  for (const traffic of ['ordinary', 'trial']) latency.zero({ traffic });
  return (traffic, seconds) => latency.observe({ traffic }, seconds);
}
