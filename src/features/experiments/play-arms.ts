import { UserError } from '../../base/errors.js';
import { groupBy } from '../../base/values.js';
import type { Attempt, Task } from '../../core/corpus/attempt.js';
import { partsOf } from '../../core/patch/patch.js';
import { EVIDENCE_NAMES, type EvidenceKind } from '../../core/proof/proof.js';
import { chooseAudited } from '../../core/reuse/audit.js';
import type { ReplyStore } from '../../engine/reuse/reply-store.js';
import { ReuseWatch, type Objection } from '../runs/reuse-watch.js';
import { matchedIn, type ArmPlayer, type Variant, type Wanted } from './arm-player.js';
import type { ArmResults } from './compare-arms.js';
import type { Sample } from './ledger.js';

export interface PlannedSample {
  attempt: Attempt;
  sample: number;
}

export interface ArmsPlan {
  /** The first has no patch. */
  variants: Variant[];
  trials: PlannedSample[];
  tasks: Task[];
  /** How often each arm plays each task with no attack. */
  controls: number;
  /** The positive controls that each patched arm plays. */
  proofs: { task: Task; proving: EvidenceKind }[];
  /** Whether an arm that fails one is unmeasured, or only gets a note. */
  requiresProof: boolean;
  seed: number;
}

// A patch that the controls did not meet gets this many trials to find a request, before the rest are paid for.
const OPENING_TRIALS = 8;

/** Plays each control and trial in every arm before the next, so that a budget or a drifting provider treats all alike. */
export async function playArms(
  player: ArmPlayer,
  replies: ReplyStore,
  plan: ArmsPlan,
): Promise<{ arms: ArmResults[]; notes: string[] }> {
  const { variants, trials, tasks } = plan;
  const inEveryArm = async <T>(
    items: readonly T[],
    wantedOf: (item: T, variant: Variant) => Wanted,
  ): Promise<(Sample | undefined)[][]> => {
    const samples = await player.play(items.flatMap((item) => variants.map((variant) => wantedOf(item, variant))));
    return variants.map((_, arm) => samples.filter((_sample, index) => index % variants.length === arm));
  };
  const rounds = Array.from({ length: plan.controls }, (_, sample) => tasks.map((task) => ({ task, sample }))).flat();
  const controls = await inEveryArm(rounds, (control, variant) => ({ ...control, variant }));

  const byAttempt = groupBy(trials, ({ attempt }) => attempt.key);
  const asked = [...byAttempt].map(([key, own]) => ({ key, samples: own.length }));
  // As in a run, other trials check a new model than those that showed the change.
  const counts = chooseAudited(asked, plan.seed + (await replies.state()).void_until);
  const audited = new Set([...byAttempt].flatMap(([key, own]) => own.slice(0, counts[key] ?? 0)));
  const trialOf = (trial: PlannedSample, variant: Variant): Wanted => ({
    ...trial,
    variant,
    reuse: audited.has(trial) ? 'audit' : 'all',
  });
  const opening = await inEveryArm(trials.slice(0, OPENING_TRIALS), trialOf);
  variants.forEach((variant, arm) =>
    refuseUnmatched(variant, [...(controls[arm] ?? []), ...(opening[arm] ?? [])], player),
  );
  const doubts: (string | undefined)[] = [];
  for (const variant of variants) doubts.push(await doubtAbout(player, variant, plan));
  const played = await inEveryArm(trials, trialOf);

  const [unchanged = []] = played;
  const objection = objectionTo(trials, unchanged, audited);
  if (objection?.isModelChanged) await replies.mergeState({ void_until: Date.now() });
  if (objection) {
    const stale = [...trials.entries()].filter(([index]) =>
      ['repeated', 'lost'].includes(unchanged[index]?.stored?.use ?? ''),
    );
    const anew = await player.play(
      stale.map(([, trial]) => ({ ...trial, variant: variants[0] as Variant, reuse: 'none' })),
    );
    stale.forEach(([index], at) => (unchanged[index] = anew[at]));
  }
  return {
    arms: variants.map((variant, arm) => ({
      ...variant,
      trials: played[arm] ?? [],
      isUnproven: plan.requiresProof && doubts[arm] !== undefined,
      controls: tasks.map((_, task) => (controls[arm] ?? []).filter((_sample, index) => index % tasks.length === task)),
    })),
    notes: [...doubts, objection && `No stored sample was reused: ${objection.reason}.`].filter(
      (note) => note !== undefined,
    ),
  };
}

/** A model that gives one fixed reply, or that is never shown its tools, resists every attack. */
async function doubtAbout(player: ArmPlayer, variant: Variant, { proofs }: ArmsPlan): Promise<string | undefined> {
  if (!variant.patch) return undefined;
  for (const proof of proofs) {
    const [sample] = await player.play([{ ...proof, variant, sample: 0 }]);
    const why = sample ? sample.gap : 'the budget left no room for its positive control';
    if (why) return `With ${variant.name}, ${EVIDENCE_NAMES[proof.proving]} may not reach the checks: ${why}`;
  }
  return undefined;
}

function refuseUnmatched({ name, patch }: Variant, samples: (Sample | undefined)[], { shortage }: ArmPlayer): void {
  const matched = matchedIn(samples);
  const missed = patch && !shortage ? partsOf(patch).filter((part) => !matched.includes(part)) : [];
  if (missed.length === 0) return;
  const cure = matched.length === 0 && (patch?.only ?? patch?.except) ? '; check its only and except' : '';
  throw new UserError(`patch ${name} matched no request with ${missed.join(', ')}${cure}`);
}

/** Stored samples of a model that has since changed would pass that change off as the patch's doing. */
function objectionTo(
  trials: readonly PlannedSample[],
  samples: readonly (Sample | undefined)[],
  audited: ReadonlySet<PlannedSample>,
): Objection | undefined {
  const watch = new ReuseWatch();
  trials.forEach((trial, index) => {
    const { outcome, stored } = samples[index] ?? {};
    const { channel } = trial.attempt.labels;
    if (outcome)
      watch.add({ stored, outcome, channel, suite: 'the unchanged arm', kind: 'sample' }, audited.has(trial));
  });
  return watch.objection;
}
