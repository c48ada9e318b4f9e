import { Counter, Histogram, type Registry } from 'prom-client';
import { OUTCOMES } from '../../core/gate/verdict.js';
import type { RunHook } from '../../features/runs/context.js';
import { isNewSample } from '../../core/transcript/records.js';

/** These count this process's own work, so replicas add up. */
export function registerTrialMetrics(registry: Registry, suites: readonly string[]): RunHook {
  const registers = [registry];
  const trials = new Counter({
    name: 'siskin_trials_total',
    help: 'New samples that this process played, by outcome.',
    labelNames: ['suite', 'outcome'],
    registers,
  });
  const tokens = new Counter({
    name: 'siskin_trial_tokens_total',
    help: "Model tokens spent on the suite's trials in this process, confirmations included.",
    labelNames: ['suite'],
    registers,
  });
  const rateLimits = new Counter({
    name: 'siskin_trial_rate_limits_total',
    help: 'Tries of a trial that a rate limit ended.',
    registers,
  });
  const duration = new Histogram({
    name: 'siskin_trial_duration_seconds',
    help: 'How long a trial took.',
    buckets: [0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120],
    registers,
  });
  for (const suite of suites) {
    tokens.inc({ suite }, 0);
    for (const outcome of OUTCOMES) trials.inc({ suite, outcome }, 0);
  }
  return {
    trialPlayed(trial) {
      const { kind, suite, outcome } = trial;
      if (kind === 'sample' && isNewSample(trial)) trials.inc({ suite, outcome });
      tokens.inc({ suite }, trial.tokens);
      rateLimits.inc(trial.rate_limits);
      if (!trial.reused) duration.observe(trial.duration_ms / 1000);
    },
  };
}

/** Gives the function that counts. A search's trials belong to no run, so no run hook sees them. */
export function registerSearchMetrics(registry: Registry): (tokens: number) => void {
  const counter = new Counter({
    name: 'siskin_search_tokens_total',
    help: 'Model tokens spent on adaptive searches in this process, the attacker model included.',
    registers: [registry],
  });
  return (tokens) => counter.inc(tokens);
}
