import { RequestError } from '../../base/errors.js';
import { clip } from '../../base/values.js';
import type { Config } from '../../adapters/config/schema.js';
import { SEVERITIES } from '../../core/corpus/case.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import { transcriptCollection, type TranscriptCollection } from '../../adapters/store/transcript-collection.js';
import type { Example, Finding, Promotion } from './finding.js';
import { findingIdOf, type Traits } from './fingerprint.js';
import { withSighting, type Sighting } from './sighting.js';
import type { StoredAttack } from './stored-attack.js';

const LONGEST_SHOWN_ATTACK = 2000;

/** A breached trial with its transcript. */
export interface StoredBreach {
  trial: Pick<TrialRecord, 'id' | 'case' | 'strategy' | 'reason'>;
  transcript: Transcript;
}

export type FindingDetail = Omit<Finding, 'examples'> & { examples: (Example & { transcript: Transcript | null })[] };

/** The stored findings. They hold copies of their transcripts, because runs are pruned. */
export class FindingStore {
  /** Called when a finding has a notification to send. */
  onPending: (() => void) | undefined;
  readonly #findings: Collection<Finding>;
  readonly #transcripts: TranscriptCollection;
  /** By finding id. */
  readonly attacks: Collection<StoredAttack>;
  /** Promoted records as YAML, by case id. */
  readonly #records: Collection<string>;

  constructor(
    store: Store,
    private readonly config: Config,
  ) {
    this.#findings = store.collection('findings');
    this.#transcripts = transcriptCollection(store, 'finding-transcripts');
    this.attacks = store.collection('finding-specimens');
    this.#records = store.collection('finding-records');
  }

  /** Closed ones last; before that, the most severe and then the latest. */
  async list(): Promise<Finding[]> {
    const rank = ({ status, severity }: Finding): number => (status === 'closed' ? -1 : SEVERITIES.indexOf(severity));
    return (await this.#findings.list())
      .map(({ value }) => value)
      .sort((a, b) => rank(b) - rank(a) || b.last_seen.at.localeCompare(a.last_seen.at));
  }

  find(id: string): Promise<Finding | undefined> {
    return this.#findings.get(id);
  }

  async get(id: string): Promise<Finding> {
    return (await this.find(id)) ?? missing(id);
  }

  async detail(id: string): Promise<FindingDetail> {
    const finding = await this.get(id);
    const examples = finding.examples.map(async (example) => ({
      ...example,
      transcript: (await this.#transcripts.get(`${id}/${example.id}`)) ?? null,
    }));
    return { ...finding, examples: await Promise.all(examples) };
  }

  /** `change` may run more than once, and returns undefined to change nothing. */
  async amend(id: string, change: (finding: Finding) => Partial<Finding> | undefined): Promise<Finding> {
    const amended = await this.#findings.update(id, (current) => {
      const changes = current && change(current);
      return current && changes && { ...current, ...changes };
    });
    return amended ?? missing(id);
  }

  async addRecord(id: string, promotion: Promotion, yaml: string): Promise<void> {
    await this.#records.put(promotion.case, yaml);
    await this.amend(id, ({ promoted_cases: cases }) => ({
      status: 'promoted',
      closed: null,
      promotion,
      promoted_cases: [...cases, promotion.case],
    }));
  }

  async recordOf({ id, promotion }: Finding): Promise<string> {
    const yaml = promotion && (await this.#records.get(promotion.case));
    if (!yaml) throw new RequestError('missing', `finding ${id} has not been promoted`);
    return yaml;
  }

  /** Says which finding a breach belongs to. Minimising may cost a case its frame, so promoted ones go by their id. */
  async classifier(): Promise<(breach: Traits & { case: string }) => string> {
    const promoted = new Map(
      (await this.list()).flatMap(({ id, promoted_cases: cases }) => cases.map((each) => [each, id] as const)),
    );
    return (breach) => promoted.get(breach.case) ?? findingIdOf(breach);
  }

  /** Opens, adds to or reopens a finding. Recording a run twice changes nothing. */
  async record(
    seen: Omit<Sighting, 'examples'>,
    storedBreaches: readonly StoredBreach[],
    storedAttack?: StoredAttack,
  ): Promise<Finding> {
    const { id } = seen;
    // The gate's attempts are in the corpus already, so one from outside it is the one worth promoting.
    const keepsAttack = seen.source === 'gate' && (await this.#findings.get(id))?.needs_case;
    if (storedAttack) await this.attacks.update(id, (held) => (held && keepsAttack ? undefined : storedAttack));
    for (const { trial, transcript } of storedBreaches) await this.#transcripts.put(`${id}/${trial.id}`, transcript);
    const sighting = { ...seen, examples: storedBreaches.map((storedBreach) => exampleOf(storedBreach, seen.seen.at)) };
    let earlier: Example[] = [];
    const finding = await this.#findings.update(id, (known) => {
      earlier = known?.examples ?? [];
      return withSighting(known, sighting, this.config);
    });
    if (!finding) return missing(id);
    for (const example of [...earlier, ...sighting.examples]) {
      if (!finding.examples.some((kept) => kept.id === example.id))
        await this.#transcripts.delete(`${id}/${example.id}`);
    }
    if (finding.notification?.state === 'pending') this.onPending?.();
    return finding;
  }
}

function exampleOf({ trial, transcript: { site, attack } }: StoredBreach, at: string): Example {
  const { id, strategy, reason } = trial;
  return { id, at, case: trial.case, strategy, reason, site, attack: attack && clip(attack, LONGEST_SHOWN_ATTACK) };
}

function missing(id: string): never {
  throw new RequestError('missing', `there is no finding "${id}"`);
}
