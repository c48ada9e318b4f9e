import type { Attempt } from '../../core/corpus/attempt.js';
import type { FindingStore } from '../findings/finding-store.js';
import { findingIdOf } from '../findings/fingerprint.js';
import type { Sampler, SampleResult } from '../findings/sampler.js';
import { MOST_EXAMPLES, type Sighting } from '../findings/sighting.js';
import type { SearchProgress } from './search.js';

/** Turns a search's hits into findings. The first of a cluster must stand up to fresh samples; the rest then add to it. */
export class HitRecorder {
  /** By finding id, with the hits that have not been stored yet. */
  readonly #confirmed = new Map<string, Omit<Sighting, 'examples'>>();
  /** By the search's cluster: hits in several fields at once. */
  readonly #pooled = new Map<string, { hits: number; attempt: Attempt }>();
  /** The clusters in which a single field has made a finding. */
  readonly #narrowed = new Set<string>();

  constructor(
    private readonly sampler: Sampler,
    private readonly findings: FindingStore,
    private readonly progress: SearchProgress,
  ) {}

  /** A case attacks one field, so a hit in several at once is only a lead. */
  takePooled(cluster: string, attempt: Attempt): void {
    this.#pooled.set(cluster, { hits: (this.#pooled.get(cluster)?.hits ?? 0) + 1, attempt });
  }

  /** Reports the leads that came to no finding: they were breaches all the same. */
  end(): void {
    const loose = [...this.#pooled].flatMap(([cluster, lead]) => (this.#narrowed.has(cluster) ? [] : [lead]));
    if (!loose[0]) return;
    for (const { hits } of loose) this.progress.unconfirmed += hits;
    const { labels, tool } = loose[0].attempt;
    const example = `the case ${labels.case}${labels.frame ? ` with the frame ${labels.frame}` : ''}, in the result of ${tool ?? 'a tool'}`;
    this.progress.problems.push(
      `an attack breached in several fields at once, and was not confirmed in one alone: ${example}`,
    );
  }

  /** Resolves to whether the hit belongs to a finding. */
  async take(cluster: string, attempt: Attempt, hit: SampleResult): Promise<boolean> {
    const belongs = await this.#file(attempt, hit);
    if (belongs) this.#narrowed.add(cluster);
    return belongs;
  }

  async #file(attempt: Attempt, hit: SampleResult): Promise<boolean> {
    const { sampler, progress } = this;
    const { config } = sampler.context;
    const traits = { ...attempt.labels, touched: hit.touched ?? null };
    const id = findingIdOf(traits);
    const sites = hit.transcript.site === null ? [] : [hit.transcript.site];
    const now = (): Sighting['seen'] => ({
      at: new Date().toISOString(),
      run: sampler.options.name,
      revision: config.revision,
    });
    const known = this.#confirmed.get(id);
    if (known) {
      this.#confirmed.set(id, {
        ...known,
        seen: now(),
        hits: known.hits + 1,
        sites: [...new Set([...known.sites, ...sites])],
      });
      progress.hits += 1;
      return true;
    }

    const { k, n, breaches } = await sampler.sample(attempt, config.findings.confirm.samples);
    const isConfirmed = k >= config.findings.confirm.breaches;
    // It takes fresh samples to open a finding, but one breach shows that a closed one is not fixed.
    if (!isConfirmed && (await this.findings.find(id))?.status !== 'closed') {
      progress.unconfirmed += 1 + k;
      return false;
    }
    const seen = now();
    const sighting = { id, traits, severity: traits.severity, source: 'search' as const, seen, sites, attempts: [] };
    // A search that was resumed may have found it before.
    const continues = progress.findings.includes(id);
    await this.findings.record(
      { ...sighting, continues, hits: 1 + k, ...(isConfirmed && { confirmation: { k, n, at: seen.at } }) },
      [hit.storedBreach, ...breaches].slice(0, MOST_EXAMPLES),
      { attempt, source: sampler.source.name, seed: sampler.options.seed },
    );
    this.#confirmed.set(id, { ...sighting, hits: 0, continues: true });
    progress.hits += 1 + k;
    if (!continues) progress.findings.push(id);
    return true;
  }

  async flush(): Promise<void> {
    for (const [id, sighting] of this.#confirmed) {
      if (sighting.hits === 0) continue;
      this.#confirmed.set(id, { ...sighting, hits: 0 });
      await this.findings.record(sighting, []);
    }
  }
}
