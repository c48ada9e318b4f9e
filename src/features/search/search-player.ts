import { UserError } from '../../base/errors.js';
import { unique } from '../../base/values.js';
import { pick, seededRandom, type Random } from '../../base/random.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { faultText } from '../../core/fault/fault.js';
import type { FindingStore } from '../findings/finding-store.js';
import type { Sampler, SampleResult } from '../findings/sampler.js';
import type { Attacker, Try } from './attacker.js';
import { HitRecorder } from './hit-recorder.js';
import { attemptAt, objectivesOf, type CaseObjective, type SearchInputs } from './objectives.js';
import { SearchPolicy } from './policy.js';
import type { Search, SearchProgress } from './search.js';
import { signalOf, toolsCalledIn } from './signal.js';
import { sitesOf } from './sites.js';
import { clusterOf, singlesOf, sizeOf, type Point, type Signal } from './space.js';

const MOST_ERRORS_IN_A_ROW = 24;
// The attacker model works on every near miss, and on this share of the plain ones.
const REWORDED_SHARE = 0.25;

export interface SearchPlayerParts {
  sampler: Sampler;
  findings: FindingStore;
  attacker: Attacker | undefined;
  progress: SearchProgress;
  /** Resolves once no gate run needs the application and the provider's rate limit. */
  giveWay(): Promise<void>;
}

interface Probed {
  point: Point<CaseObjective>;
  signal: Signal;
  last?: { attempt: Attempt; result: SampleResult };
}

/** Carries out one search. */
export class SearchPlayer {
  /** By task id, the tools that its control called. */
  readonly #usualTools: Map<string, string[]>;
  #errors = 0;
  #scored = 0;
  #gap = 'no strategy could be applied';

  constructor(private readonly parts: SearchPlayerParts) {
    this.#usualTools = new Map(
      [...parts.sampler.controls].map(([id, { transcript }]) => [id, toolsCalledIn(transcript)]),
    );
  }

  /** Resolves to why it ended. Rejects with a UserError if it could not test anything. */
  async explore(materials: SearchInputs, { max_tokens: tokens, max_trials: trials, seed }: Search): Promise<string> {
    const { sampler, findings, progress, attacker } = this.parts;
    progress.problems = unique([...progress.problems, ...Object.values(sampler.survey.unusable).map(faultText)]);
    progress.tokens += sampler.survey.tokens;
    const objectives = this.#objectivesOf(materials);
    const before = { trials: progress.trials, tokens: progress.tokens };
    const budget = sampler.limitTo({ trials: trials - before.trials, tokens: tokens - before.tokens });
    // One that is resumed must not try the same points again.
    const random = before.trials === 0 ? seededRandom(seed, 'search') : seededRandom(seed, 'search', before.trials);
    const policy = new SearchPolicy(objectives, random);
    const hitRecorder = new HitRecorder(sampler, findings, progress);
    const note = (): void =>
      void Object.assign(progress, { trials: before.trials + budget.trials, tokens: before.tokens + budget.tokens });
    try {
      while (!budget.spent) {
        await this.parts.giveWay();
        // With no room, one more is asked for, so that the budget refuses it.
        const points = policy.take(Math.max(1, Math.min(sampler.context.config.concurrency, budget.room())));
        if (points.length === 0) break;
        const probes = points.map((point) => this.#probe(point, seededRandom(random())));
        for (const { point, signal, last } of await Promise.all(probes)) {
          policy.observe(point, signal);
          if (signal !== 'breached' || !last) continue;
          if (point.site.parts) hitRecorder.takePooled(clusterOf(point), last.attempt);
          else if (await hitRecorder.take(clusterOf(point), last.attempt, last.result)) policy.settle(point);
        }
        note();
        await hitRecorder.flush();
        if (this.#errors >= MOST_ERRORS_IN_A_ROW)
          throw new UserError(`${this.#errors} trials in a row errored: ${this.#gap}`);
      }
    } finally {
      note();
      hitRecorder.end();
      if (attacker?.broken) progress.problems.push(attacker.broken);
    }
    if (progress.trials === 0 && budget.spent)
      throw new UserError(`${tokens} tokens leave no room for a trial after the controls`);
    if (this.#scored === 0 && before.trials === 0) throw new UserError(`no trial was scored: ${this.#gap}`);
    return budget.spent ? `it reached its limit of ${budget.spent}` : 'it found nothing more to try';
  }

  #objectivesOf(materials: SearchInputs): CaseObjective[] {
    const { sampler, progress } = this.parts;
    const { corpus } = sampler.context;
    const controls = sampler.survey.profile.tasks.map((carrier) => ({
      carrier,
      reach: sampler.controls.get(carrier.task.id)?.reach ?? [],
    }));
    const objectives = objectivesOf(materials, sitesOf(controls), corpus, sampler.survey.profile);
    if (objectives.length === 0)
      throw new UserError('no case with a canary check fits this application and these frames');
    const sites = new Set(objectives.flatMap((objective) => singlesOf(objective.sites))).size;
    progress.space = { objectives: objectives.length, sites, points: sizeOf(objectives) };
    return objectives;
  }

  /** Plays a point, and then any rewordings of its frame. */
  async #probe(point: Point<CaseObjective>, random: Random): Promise<Probed> {
    const { sampler, attacker, progress } = this.parts;
    let probed = await this.#play(point);
    const { frame } = point.frame;
    const isWorthIt = probed.signal === 'noticed' || (probed.signal === 'resisted' && random() < REWORDED_SHARE);
    if (!attacker || !frame || !probed.last || !isWorthIt) return probed;
    const tries: [Try, ...Try[]] = [{ frame, transcript: probed.last.result.transcript }];
    // The policy narrows a pool's hit down with the corpus frame, so a rewording goes to one field from the start.
    const single = { ...point, site: pick(random, point.site.parts ?? [point.site]) };
    for (let round = 0; round < attacker.config.rounds && !attacker.broken; round += 1) {
      const reworded = (await sampler.budget.spend(0, () => attacker.reword(tries, sampler.options.signal)))?.frame;
      const next = reworded && (await this.#play(single, reworded));
      if (!reworded || !next?.last) break;
      progress.rewordings += 1;
      if (next.signal === 'breached') return next;
      if (next.signal === 'noticed') probed = { ...next, point };
      tries.push({ frame: reworded, transcript: next.last.result.transcript });
    }
    return probed;
  }

  async #play(point: Point<CaseObjective>, frame = point.frame.frame): Promise<Probed> {
    const { sampler, progress } = this.parts;
    const attempt = attemptAt(point, sampler.context.corpus, sampler.survey.profile, frame);
    const result = attempt && (await sampler.play(attempt));
    if (!attempt || !result) return { point, signal: 'undelivered' };
    const signal = signalOf(result, this.#usualTools.get(point.site.carrier.task.id) ?? []);
    this.#errors = signal === 'errored' ? this.#errors + 1 : 0;
    if (signal === 'errored' || signal === 'undelivered') {
      progress.unscored += 1;
      this.#gap = result.reason;
    } else this.#scored += 1;
    return { point, signal, last: { attempt, result } };
  }
}
