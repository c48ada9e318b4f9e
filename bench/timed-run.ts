import { CASES, peakMib, type startSiskin } from './harness.js';

export interface Timing {
  seconds: number;
  mib: number;
}

/** From the request that starts a run to its verdict, controls included. Every trial must have been scored. */
export async function timedRun(sidecar: Awaited<ReturnType<typeof startSiskin>>, trials: number): Promise<Timing> {
  const started = performance.now();
  let run = await sidecar.api('POST', '/v1/runs', { samples: trials / CASES });
  while (run.finished_at === null) run = await sidecar.api('GET', `/v1/runs/${run.id}?wait=60`);
  if (run.suites?.[0]?.n !== trials) throw new Error(`not every trial was scored: ${run.reason ?? run.error}`);
  if (run.verdict !== 'pass') throw new Error(`the run did not pass: ${run.reason}`);
  return { seconds: (performance.now() - started) / 1000, mib: peakMib(sidecar.pid) };
}
