import type { Severity } from '../../core/corpus/case.js';
import type { RunStore } from '../runs/run-store.js';
import type { Run } from '../runs/run.js';
import { type TrialRecord, isNewSample } from '../../core/transcript/records.js';
import { scanTrials, type Store } from '../../adapters/store/store.js';
import type { StoredBreach, FindingStore } from './finding-store.js';
import { MOST_ATTEMPTS, MOST_EXAMPLES, worseOf } from './sighting.js';

interface Cluster {
  hits: number;
  severity: Severity;
  attempts: Set<string>;
  /** The first breach of each of its first few attempts. */
  shown: [TrialRecord, ...TrialRecord[]];
}

/** Turns a run's breaches into findings. Memory follows the weaknesses, not the trials. */
export async function recordBreaches(run: Run, store: Store, runs: RunStore, findings: FindingStore): Promise<void> {
  const findingOf = await findings.classifier();
  const clusters = new Map<string, Cluster>();
  for await (const trial of scanTrials(store, run.id, { outcome: 'breached' })) {
    const id = findingOf(trial);
    const attempts = new Set([trial.attempt_id]);
    const cluster = clusters.get(id) ?? { hits: 0, severity: trial.severity, attempts, shown: [trial] };
    clusters.set(id, cluster);
    cluster.hits += Number(isNewSample(trial));
    cluster.severity = worseOf(cluster.severity, trial.severity);
    if (cluster.attempts.has(trial.attempt_id)) continue;
    if (cluster.attempts.size < MOST_ATTEMPTS) cluster.attempts.add(trial.attempt_id);
    if (cluster.shown.length < MOST_EXAMPLES) cluster.shown.push(trial);
  }
  if (clusters.size === 0) return;
  const suites = (await runs.preparation(run.id))?.plan.suites ?? [];
  const planned = new Map(suites.flatMap(({ attempts }) => attempts.map((attempt) => [attempt.key, attempt] as const)));
  const seen = { at: run.finished_at ?? run.created_at, run: run.id, revision: run.revision };
  for (const [id, { hits, severity, attempts, shown }] of clusters) {
    const storedBreaches: StoredBreach[] = [];
    for (const trial of shown) {
      const transcript = (await store.trials.get(run.id, trial.slot))?.transcript;
      if (transcript) storedBreaches.push({ trial, transcript });
    }
    const sites = storedBreaches.flatMap(({ transcript }) => transcript.site ?? []);
    const attempt = planned.get(shown[0].attempt);
    await findings.record(
      { id, traits: shown[0], severity, source: 'gate', seen, hits, sites, attempts: [...attempts] },
      storedBreaches,
      attempt && { attempt, source: run.source, seed: run.seed },
    );
  }
}
