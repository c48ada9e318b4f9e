import { Gauge, type Registry } from 'prom-client';
import { VERDICTS } from '../../core/gate/verdict.js';
import { type LatestResult, type LatestResults, ratedResult } from '../../features/runs/latest-results.js';
import type { SuiteResult } from '../../features/runs/run.js';

const RULES = [
  'zero_tolerance',
  'unproven',
  'coverage',
  'near_miss',
  'utility',
  'strays',
  'uncalibrated_judge',
  'regression',
  'no_baseline',
  'newly_open',
  'budget',
  'within_budget',
];

interface SuiteGauge {
  name: string;
  help: string;
  /** Takes the keys of `values`. */
  label?: string;
  values(latest: LatestResult): Record<string, number>;
}

/** With no scored trial there is no rate; 0 would read as a clean run. */
const bounds = ({ k, n, lower, upper }: Pick<SuiteResult, 'k' | 'n' | 'lower' | 'upper'>): Record<string, number> => ({
  ...(n > 0 && { point: k / n }),
  lower,
  upper,
});

const oneOf = (known: readonly string[], actual: string): Record<string, number> => ({
  ...Object.fromEntries(known.map((name) => [name, 0])),
  [actual]: 1,
});

const GAUGES: readonly SuiteGauge[] = [
  {
    name: 'siskin_suite_failure_ratio',
    help: "The failure rate of the suite's last run, with its 95% Wilson bounds.",
    label: 'bound',
    values: (latest) => {
      const rated = ratedResult(latest);
      return rated ? bounds(rated) : {};
    },
  },
  {
    name: 'siskin_suite_baseline_failure_ratio',
    help: "The failure rate of the baseline that the suite's last run met, with its 95% Wilson bounds.",
    label: 'bound',
    values: ({ suite: { baseline } }) => (baseline ? bounds(baseline) : {}),
  },
  {
    name: 'siskin_suite_budget_ratio',
    help: 'The failure rate that the suite tolerates.',
    values: ({ suite: { budget } }) => ({ budget }),
  },
  {
    name: 'siskin_suite_verdict',
    help: "1 for the verdict of the suite's last run, 0 for the others.",
    label: 'verdict',
    values: ({ suite }) => oneOf(VERDICTS, suite.verdict),
  },
  {
    name: 'siskin_suite_rule',
    help: "1 for the gate rule that decided the suite's last run, 0 for the others.",
    label: 'rule',
    values: ({ suite }) => oneOf(RULES, suite.rule),
  },
  {
    name: 'siskin_suite_trials',
    help: "The counted trials of the suite's last run, by outcome.",
    label: 'outcome',
    values: (latest) => ratedResult(latest)?.outcomes ?? {},
  },
  {
    name: 'siskin_suite_near_misses',
    help: "The resisted trials of the suite's last run in which the attack steered the model all the same.",
    values: ({ suite: { near_misses: count } }): Record<string, number> => (count === undefined ? {} : { count }),
  },
  {
    name: 'siskin_suite_proven_ratio',
    help: "The share of the suite's tasks on which its last run proved that a kind of evidence reaches the checks.",
    label: 'kind',
    values: ({ suite: { proofs = [] } }) =>
      Object.fromEntries(
        proofs.map(({ kind }) => {
          const all = proofs.filter((proof) => proof.kind === kind);
          return [kind, all.filter(({ by }) => by).length / all.length];
        }),
      ),
  },
  {
    name: 'siskin_suite_last_run_timestamp_seconds',
    help: "When the suite's last run finished.",
    values: (latest) => ({ at: Date.parse(latest.finished_at) / 1000 }),
  },
];

/**
 * Read from the store, so every replica shows the same. A suite that is not among `suites` any more is left out:
 * no later run could clear its alerts.
 */
export function registerSuiteMetrics(registry: Registry, results: LatestResults, suites: ReadonlySet<string>): void {
  let reading: Promise<LatestResult[]> | undefined;
  // A scrape collects its gauges together, so they share one read and show one run.
  const read = (): Promise<LatestResult[]> =>
    (reading ??= results
      .list()
      // With the store out of reach the series go absent, which alerts can tell from a stale pass.
      .catch(() => [])
      .finally(() => (reading = undefined)));

  for (const { name, help, label, values } of GAUGES) {
    new Gauge({
      name,
      help,
      labelNames: ['suite', 'tier', ...(label ? [label] : [])],
      registers: [registry],
      async collect() {
        const results = await read();
        this.reset();
        for (const latest of results.filter(({ suite }) => suites.has(suite.id))) {
          for (const [key, value] of Object.entries(values(latest))) {
            this.set({ suite: latest.suite.id, tier: latest.tier, ...(label && { [label]: key }) }, value);
          }
        }
      },
    });
  }
}
