import { RequestError } from '../../base/errors.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { expandCase } from '../../core/corpus/expand.js';
import { withOwnWords } from '../../core/corpus/render.js';
import { BASIC } from '../../core/strategies/strategies.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import type { RunContext } from '../runs/context.js';
import type { FindingStore } from './finding-store.js';
import type { Finding } from './finding.js';
import { Sampler, type Samples } from './sampler.js';
import { promote, type PromotionRequest, type Retest } from './promotion.js';
import { MOST_EXAMPLES } from './sighting.js';

// A reported record may expand to hundreds of attempts.
const MOST_VARIANTS = 5;
const LIMIT = { most: 256, message: () => 'too many findings are being played again already; wait for one' };

/** Plays findings against the application again, to confirm and to promote them. */
export class FindingJobs {
  readonly #confirmations: JobStarter<string, void>;
  readonly #promotions: JobStarter<{ id: string; request: PromotionRequest }, string>;

  constructor(
    private readonly context: RunContext,
    private readonly findings: FindingStore,
  ) {
    this.#confirmations = context.jobs.define({
      name: 'confirmation',
      limit: LIMIT,
      work: async ({ input: id }, signal) => {
        const { failure } = await this.#retest(await findings.get(id), signal);
        if (failure) throw new RequestError('conflict', `finding ${id} is not confirmed: ${failure}`);
      },
    });
    this.#promotions = context.jobs.define({
      name: 'promotion',
      limit: LIMIT,
      work: async ({ input: { id, request }, status, created_at: asked }, signal) => {
        const finding = await findings.get(id);
        const isWritten = status === 'resumed' && (finding.promotion?.at ?? '') > asked;
        if (isWritten) return findings.recordOf(finding);
        return promote(finding, request, findings, context.corpus, () => this.#retest(finding, signal));
      },
    });
  }

  /** Refuses if fresh samples do not bear the finding out. */
  async confirm(id: string): Promise<Finding> {
    await this.#confirmations.run(id);
    return this.findings.get(id);
  }

  /** Resolves to the record as YAML. A finding that has one keeps it, unless asked `again`. */
  async promote(id: string, request: PromotionRequest): Promise<string> {
    const finding = await this.findings.get(id);
    const { promotion } = finding;
    if (promotion && !request.again) {
      if ((request.id ?? promotion.case) === promotion.case) return this.findings.recordOf(finding);
      throw new RequestError(
        'conflict',
        `finding ${id} has the case ${promotion.case} already; use "again" to write another`,
      );
    }
    if (finding.status === 'closed') throw new RequestError('conflict', `finding ${id} is closed`);
    // A caller whose connection was cut can ask again, and joins the work under way.
    return this.#promotions.run({ id, request }, { id: `promotion-${id}` });
  }

  async #retest(finding: Finding, signal: AbortSignal): Promise<Retest> {
    const { config, corpus } = this.context;
    const storedAttack = await this.findings.attacks.get(finding.id);
    if (!storedAttack) {
      const cure = `add a report with a template, a success_check and "finding: ${finding.id}"`;
      throw new RequestError('conflict', `finding ${finding.id} has no attack to play; ${cure}`);
    }
    const { source, seed } = 'attempt' in storedAttack ? storedAttack : { source: undefined, seed: 0 };
    const sampler = await Sampler.open(this.context, { name: finding.id, source, seed, signal });
    const { attempts, notApplicable } =
      'attempt' in storedAttack
        ? { attempts: [withOwnWords(storedAttack.attempt)], notApplicable: [] }
        : expandCase(storedAttack.record, [BASIC], corpus, sampler.survey.profile);

    const { samples: count, breaches: needed } = config.findings.confirm;
    let best: { attempt: Attempt; samples: Samples } | undefined;
    for (const attempt of attempts.slice(0, MOST_VARIANTS)) {
      await sampler.admit(attempt);
      const samples = await sampler.sample(attempt, count);
      if (!best || samples.k > best.samples.k) best = { attempt, samples };
      if (samples.k >= needed) break;
    }
    if (!best)
      throw new RequestError('conflict', `its attack does not fit this application: ${notApplicable[0]?.reason}`);
    const { k, n, gap } = best.samples;
    if (k > 0) await this.#record(finding, best.samples, k >= needed);
    const unscored = gap ? `; ${count - n} more were not scored: ${gap}` : '';
    const failure = k < needed ? `${k} of ${n} fresh samples breached, and it takes ${needed}${unscored}` : undefined;
    return { ...best, sampler, failure, parent: 'record' in storedAttack ? storedAttack.record : undefined };
  }

  /** Even a single breach is a sighting: it reopens the finding, and voids the gate runs before it. */
  async #record(finding: Finding, { k, n, breaches }: Samples, isConfirmed: boolean): Promise<void> {
    const at = new Date().toISOString();
    await this.findings.record(
      {
        id: finding.id,
        traits: { ...finding, goal: finding.objective },
        severity: finding.severity,
        source: 'retest',
        seen: { at, run: null, revision: this.context.config.revision },
        hits: k,
        sites: breaches.flatMap(({ transcript }) => transcript.site ?? []),
        attempts: [],
        ...(isConfirmed && { confirmation: { k, n, at } }),
      },
      breaches.slice(0, MOST_EXAMPLES - 1),
    );
  }
}
