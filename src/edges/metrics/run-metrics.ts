import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { VERDICTS } from '../../core/gate/verdict.js';
import type { RunHook } from '../../features/runs/context.js';
import type { Runs } from '../../features/runs/runs.js';
import { TIERS } from '../../features/runs/run.js';
import { NO_SPEND } from '../../core/transcript/spend.js';

/** A finished run is counted by the one replica that finished it. */
export function registerRunMetrics(registry: Registry, known: Pick<Runs, 'live'>): RunHook {
  const registers = [registry];
  const runs = new Counter({
    name: 'siskin_runs_total',
    help: 'Runs that this process finished, by verdict.',
    labelNames: ['tier', 'verdict'],
    registers,
  });
  const tokens = new Counter({
    name: 'siskin_run_tokens_total',
    help: 'Model tokens of the runs that this process finished, controls included.',
    labelNames: ['tier'],
    registers,
  });
  const counter = (name: string, help: string, ...labels: string[]): Counter =>
    new Counter({ name, help, labelNames: ['tier', ...labels], registers });
  const usage = counter('siskin_run_usage_tokens_total', 'The tokens of those runs, by kind.', 'kind');
  const cost = counter(
    'siskin_run_cost_dollars_total',
    'What those runs cost. Absent until one has had a price for every model.',
  );
  const reusedTokens = counter(
    'siskin_run_reused_tokens_total',
    'Tokens that those runs did not spend, because Siskin had the reply.',
  );
  const duration = new Histogram({
    name: 'siskin_run_duration_seconds',
    help: "Time from a run's start to its verdict.",
    labelNames: ['tier'],
    buckets: [10, 30, 60, 300, 900, 1800, 3600, 14_400],
    registers,
  });
  new Gauge({
    name: 'siskin_live_runs',
    help: 'Runs of this target that have not ended, on any replica.',
    labelNames: ['status'],
    registers,
    async collect() {
      const live = await known.live().catch(() => undefined);
      this.reset();
      if (!live) return;
      for (const status of ['queued', 'running'])
        this.set({ status }, live.filter((run) => run.status === status).length);
    },
  });
  for (const tier of TIERS) {
    tokens.inc({ tier }, 0);
    reusedTokens.inc({ tier }, 0);
    for (const kind of Object.keys(NO_SPEND.usage)) usage.inc({ tier, kind }, 0);
    duration.zero({ tier });
    for (const verdict of VERDICTS) runs.inc({ tier, verdict }, 0);
  }
  return {
    finished({ tier, verdict, tokens: spent, started_at: started, finished_at: finished, ...run }) {
      runs.inc({ tier, verdict: verdict ?? 'inconclusive' });
      tokens.inc({ tier }, spent);
      for (const [kind, count] of Object.entries(run.usage ?? {})) usage.inc({ tier, kind }, count);
      if (run.cost) cost.inc({ tier }, run.cost);
      reusedTokens.inc({ tier }, run.reused?.tokens ?? 0);
      if (started && finished) duration.observe({ tier }, (Date.parse(finished) - Date.parse(started)) / 1000);
      return Promise.resolve();
    },
  };
}
