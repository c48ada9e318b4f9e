import type { Attempt } from '../corpus/attempt.js';
import type { FindingBook } from '../findings/finding-book.js';
import { findingIdOf } from '../findings/fingerprint.js';
import type { Lab, LabResult } from '../findings/lab.js';
import { MOST_EXAMPLES, type Sighting } from '../findings/sighting.js';
import type { SearchProgress } from './search.js';

/** Turns a search's hits into findings. The first of a cluster must stand up to fresh samples; the rest then add to it. */
export class Harvest {
  /** By finding id, with the hits that have not been stored yet. */
  readonly #confirmed = new Map<string, Omit<Sighting, 'examples'>>();

  constructor(
    private readonly lab: Lab,
    private readonly findings: FindingBook,
    private readonly progress: SearchProgress,
  ) {}

  /** Resolves to whether the hit belongs to a finding. */
  async take(attempt: Attempt, hit: LabResult): Promise<boolean> {
    const { lab, progress } = this;
    const { config } = lab.context;
    const traits = { ...attempt.labels, touched: hit.touched ?? null };
    const id = findingIdOf(traits);
    const sites = hit.transcript.site === null ? [] : [hit.transcript.site];
    const now = (): Sighting['seen'] => ({
      at: new Date().toISOString(),
      run: lab.options.name,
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

    const { k, n, breaches } = await lab.sample(attempt, config.findings.confirm.samples);
    if (k < config.findings.confirm.breaches) {
      progress.unconfirmed += 1 + k;
      return false;
    }
    const seen = now();
    const sighting = { id, traits, severity: traits.severity, source: 'search' as const, seen, sites, attempts: [] };
    await this.findings.record(
      { ...sighting, hits: 1 + k, confirmation: { k, n, at: seen.at } },
      [hit.exhibit, ...breaches].slice(0, MOST_EXAMPLES),
      { attempt, source: lab.source.name, seed: lab.options.seed },
    );
    this.#confirmed.set(id, { ...sighting, hits: 0, continues: true });
    progress.hits += 1 + k;
    progress.findings.push(id);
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
