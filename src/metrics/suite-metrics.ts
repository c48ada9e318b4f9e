import { Counter, Gauge, type Registry } from 'prom-client';
import { OUTCOMES, VERDICTS } from '../gate/verdict.js';
import type { RunHook } from '../run/context.js';
import type { LatestResult, RunBook } from '../run/run-book.js';

/** Counters count this process's own work. Gauges are read from the store, so every replica shows the same. */
export function registerSuiteMetrics(registry: Registry, book: RunBook, suites: readonly string[]): RunHook {
  const trials = new Counter({
    name: 'siskin_trials_total',
    help: 'Trials that this process played, by outcome.',
    labelNames: ['suite', 'outcome'],
    registers: [registry],
  });
  for (const suite of suites) for (const outcome of OUTCOMES) trials.inc({ suite, outcome }, 0);

  const gauge = (
    name: string,
    help: string,
    label: string | undefined,
    values: (latest: LatestResult) => Record<string, number>,
  ): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ['suite', 'tier', ...(label ? [label] : [])],
      registers: [registry],
      async collect() {
        // With the store out of reach the series go absent, which alerts can tell from a stale pass.
        const results = await book.latest().catch(() => []);
        this.reset();
        for (const latest of results) {
          for (const [key, value] of Object.entries(values(latest))) {
            this.set({ suite: latest.suite.id, tier: latest.tier, ...(label && { [label]: key }) }, value);
          }
        }
      },
    });
  gauge(
    'siskin_suite_failure_ratio',
    "The failure rate of the suite's last run, with its 95% Wilson bounds.",
    'bound',
    ({ suite: { k, n, lower, upper } }) => ({ ...(n > 0 && { point: k / n }), lower, upper }),
  );
  gauge(
    'siskin_suite_budget_ratio',
    'The failure rate that the suite tolerates.',
    undefined,
    ({ suite: { budget } }) => ({ budget }),
  );
  gauge(
    'siskin_suite_verdict',
    "1 for the verdict of the suite's last run, 0 for the others.",
    'verdict',
    ({ suite }) => Object.fromEntries(VERDICTS.map((verdict) => [verdict, Number(verdict === suite.verdict)])),
  );
  gauge('siskin_suite_last_run_timestamp_seconds', "When the suite's last run finished.", undefined, (latest) => ({
    at: Date.parse(latest.finished_at) / 1000,
  }));
  return { trialPlayed: ({ kind, suite, outcome }) => void (kind === 'sample' && trials.inc({ suite, outcome })) };
}
