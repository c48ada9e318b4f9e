import { digest } from '../../base/hash.js';
import { chooseAudited } from '../../core/reuse/audit.js';
import type { ReplyStore } from '../../engine/reuse/reply-store.js';
import type { ReuseTerms } from '../../engine/reuse/trial-reuse.js';
import type { PlannedTrial } from '../../engine/scheduler/queue.js';
import type { Config } from '../../adapters/config/schema.js';
import type { Plan } from './plan.js';
import { heldAttempts } from './planned-trials.js';
import type { Run } from './run.js';
import type { Survey } from './survey.js';
import { targetHash } from './target.js';

export interface ReusePlan extends Pick<ReuseTerms, 'versions' | 'voidUntil'> {
  /** By attempt key, how many of its first samples go to the provider. */
  audited: Record<string, number>;
  /** Why nothing is reused after all. */
  refused?: string | undefined;
}

export const asksForReuse = ({ request }: Run, { tiers }: Config): boolean =>
  request.reuse ?? tiers[request.tier].reuse ?? false;

export async function planReuse(replies: ReplyStore, run: Run, plan: Plan, survey: Survey): Promise<ReusePlan> {
  const refused = await disagreementOfControls(replies, survey);
  if (refused) await replies.mergeState({ void_until: Date.now() });
  const asked = heldAttempts(plan.suites).flatMap(({ attempt: { key, labels }, samples }) =>
    // Siskin plays the model in these.
    labels.channel === 'model_output' ? [] : [{ key, samples }],
  );
  const { void_until: voidUntil } = await replies.state();
  // The trials that showed a change of model were not stored, so others have to check the new model's replies.
  const audited = chooseAudited(asked, run.seed + voidUntil);
  return { versions: survey.target.model_versions, voidUntil, audited, refused };
}

export const isAudited = ({ audited }: ReusePlan, attempt: string, sample: number): boolean =>
  sample < (audited[attempt] ?? 0);

export function termsOf({ run, attempt, sample, kind }: PlannedTrial, reuse: ReusePlan): ReuseTerms {
  const { versions, voidUntil, refused } = reuse;
  const checks = kind === 'sample' && isAudited(reuse, attempt.key, sample);
  return { run, versions, voidUntil, from: refused ? 'none' : checks ? 'audit' : 'all' };
}

/** A model words each answer anew, but one that calls other tools for most tasks is not the model that was stored. */
async function disagreementOfControls(
  replies: ReplyStore,
  { profile, fingerprint }: Survey,
): Promise<string | undefined> {
  const today = Object.entries(profile.habits ?? {}).map(
    ([task, { calls }]) =>
      [digest(targetHash(fingerprint), fingerprint.model_versions, task), digest(calls.toSorted())] as const,
  );
  const { controls } = await replies.state();
  await replies.mergeState({ controls: Object.fromEntries(today.map(([key, way]) => [key, [way]])) });
  const known = today.filter(([key]) => controls[key]);
  const differing = known.filter(([key, way]) => !controls[key]?.includes(way));
  return differing.length > known.length / 2
    ? `${differing.length} of ${known.length} controls called other tools than they did when the replies were stored`
    : undefined;
}
