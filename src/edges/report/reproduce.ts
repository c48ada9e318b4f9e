import type { Run } from '../../features/runs/run.js';
import type { Report } from './report.js';

const quoted = (word: string): string => (/^[\w.,:/=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function reproduceOf(run: Run): Report['reproduce'] {
  // A suite that the token budget dropped may be why the run was inconclusive.
  const dropped = run.skipped.flatMap(({ suite, cause }) => (cause === 'token_budget' ? suite : []));
  const flags = {
    suite: [...run.suites.map(({ id }) => id), ...dropped].join(',') || run.request.suites?.join(','),
    tier: run.tier,
    source: run.source,
    seed: run.seed,
    samples: run.request.samples,
    'max-attempts': run.request.max_attempts,
    'max-trials': run.request.max_trials,
    'max-cost': run.request.max_cost,
    revision: run.revision || undefined,
  };
  const words = Object.entries(flags).flatMap(([flag, value]) =>
    value === undefined ? [] : [`--${flag}`, quoted(String(value))],
  );
  const facts = {
    Model: run.models.join(', '),
    'Model version': run.model_versions.join(', '),
    'Target hash': run.target_hash,
    'Corpus hash': run.corpus.hash,
    'Corpus commit': run.corpus.commit,
    Scorers: Object.entries(run.scorers)
      .map(([name, version]) => `${name} ${version}`)
      .join(', '),
  };
  return {
    command: ['siskin', 'gate', ...words, ...(run.request.fail_fast ? ['--fail-fast'] : [])].join(' '),
    facts: Object.entries(facts).flatMap(([name, value]): [string, string][] => (value ? [[name, value]] : [])),
  };
}
