import { Histogram, type Registry } from 'prom-client';
import type { ProxyParts } from '../proxy/intake.js';

// Observed one by one, between socket calls, each sample costs several times what it does in a batch.
const BATCH = 256;

export function registerProxyMetrics(registry: Registry): ProxyParts['onAnswered'] {
  const unobserved: Record<Parameters<ProxyParts['onAnswered']>[0], number[]> = { ordinary: [], trial: [] };
  const observeAll = (): void => {
    for (const [traffic, samples] of Object.entries(unobserved))
      for (const seconds of samples.splice(0)) latency.observe({ traffic }, seconds);
  };
  const latency = new Histogram({
    name: 'siskin_proxy_first_byte_seconds',
    help: "Time from a request's arrival to the start of its reply, the provider's time included.",
    labelNames: ['traffic'],
    buckets: [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120],
    registers: [registry],
    collect: observeAll,
  });
  for (const traffic of Object.keys(unobserved)) latency.zero({ traffic });
  return (traffic, seconds) => {
    if (unobserved[traffic].push(seconds) >= BATCH) observeAll();
  };
}
