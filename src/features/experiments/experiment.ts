import { UserError } from '../../base/errors.js';
import { stableOrder } from '../../base/hash.js';
import { counted } from '../../base/values.js';
import { totalOf } from '../../core/gate/rules.js';
import { Baselines } from '../runs/baselines.js';
import type { RunContext } from '../runs/context.js';
import { planRun, suitesFor } from '../runs/plan.js';
import { heldAttempts } from '../runs/planned-trials.js';
import { runRequestSchema } from '../runs/run.js';
import type { Survey } from '../runs/survey.js';
import type { ArmPlayer, Variant } from './arm-player.js';
import { hasBreached, type Played } from './breaches.js';
import { compareArms, leaderOf } from './compare-arms.js';
import { playArms, type PlannedSample } from './play-arms.js';
import type { Arm, Experiment, ExperimentRequest } from './records.js';
import { namesNothing, variantsOf } from './variants.js';

// Beyond any sample of a run. Its own samples of these attempts were chosen for breaching, so any patch would beat them.
const FIRST_FRESH_SAMPLE = 2_000_000_000;
// An arm gets the trials in which the unchanged one should breach so often, within these bounds.
const EXPECTED_BREACHES = 32;
const TRIALS_PER_ARM = { least: 40, most: 400 };
const NO_GUARANTEE =
  'A prompt lowers a rate and guarantees nothing: an attacker can word the attack anew. Have the tool itself refuse, and test that with forge.';

/** Plays the same trials with no patch and with each. `played` are the attempts of a run, if it is to play those. */
export async function experiment(
  context: RunContext,
  player: ArmPlayer,
  request: ExperimentRequest,
  played: readonly Played[] | undefined,
): Promise<Partial<Experiment>> {
  const breached = played?.filter(hasBreached) ?? [];
  const survey = await player.survey(
    played ? [] : suitesFor(request, context.corpus),
    breached.map(({ attempt }) => attempt),
  );
  const { variants: patched, notes } = variantsOf(request, context.config, survey);
  const unchanged: Variant = { name: null, patch: null };
  const tasks = survey.profile.tasks.map(({ task }) => task);
  const compare = async (variants: Variant[], trials: PlannedSample[]): Promise<Arm[]> => {
    const results = await playArms(player, context.replies, { ...request, variants, trials, tasks });
    notes.push(...results.notes);
    return compareArms(results.arms);
  };

  // Two more shares are kept for the confirmation.
  const shares = patched.length + 1 + (namesNothing(request) ? 2 : 0);
  const most = Math.floor(request.max_trials / shares);
  if (most < 1) throw new UserError(`max_trials: it takes ${shares} to play one trial in each arm`);
  const usable = played?.filter(({ attempt }) => player.canPlay(attempt));
  const [choosing, confirming] = usable && namesNothing(request) ? split(usable) : [usable?.filter(hasBreached), []];
  const trials = choosing
    ? freshSamplesOf(choosing, request, most)
    : await samplesOfSuites(context, survey, request, most, notes);
  if (trials.length === 0) throw new UserError('no attack was sent: no attempt fits the application as it stands');
  const heldOut = freshSamplesOf(confirming, request, most);
  player.planned = trials.length * (patched.length + 1) + heldOut.length * 2;

  const arms = await compare([unchanged, ...patched], trials);
  const leader = leaderOf(arms, ['better', 'unclear']);
  const finalist = heldOut.length > 0 && !player.shortage && patched.find(({ name }) => name === leader?.patch);
  const confirmation = finalist ? await compare([unchanged, finalist], heldOut) : null;
  const best = leaderOf(namesNothing(request) ? (confirmation ?? []) : arms, ['better']);

  const unchecked = tasks.filter(({ expect }) => !expect).length;
  if (unchecked > 0)
    notes.push(
      `Utility is partly blind: ${counted(unchecked, 'task has', 'tasks have')} no expect, so a useless reply there counts as a good one.`,
    );
  if (patched.some(({ patch }) => patch?.system ?? patch?.untrusted)) notes.push(NO_GUARANTEE);
  const deciding = best || !namesNothing(request) ? (confirmation ?? arms) : undefined;
  return {
    arms,
    confirmation,
    best: best?.patch ?? null,
    reason: reasonOf(deciding ?? arms, best, deciding ? undefined : leader),
    notes,
  };
}

/** The attempts to choose a patch on, and those to confirm it on. With one breach, the latter are some that resisted. */
function split(played: readonly Played[]): [Played[], Played[]] {
  const breached = played.filter(hasBreached);
  const [even, odd] = [0, 1].map((side) => breached.filter((_, index) => index % 2 === side)) as [Played[], Played[]];
  return [even, odd.length > 0 ? odd : played.filter((each) => !hasBreached(each))];
}

/** Each attempt once, before any again. */
function freshSamplesOf(played: readonly Played[], request: ExperimentRequest, most: number): PlannedSample[] {
  const attempts = played.slice(0, request.max_attempts);
  if (attempts.length === 0) return [];
  const { k, n } = totalOf(attempts.map(({ counts }) => counts));
  // Each was chosen for one breach, which so says nothing of its rate.
  const rate = (Math.max(0, k - attempts.length) + 0.5) / (n - attempts.length + 2);
  const enough = Math.min(TRIALS_PER_ARM.most, Math.max(TRIALS_PER_ARM.least, Math.ceil(EXPECTED_BREACHES / rate)));
  const length = Math.min(most, request.samples ? request.samples * attempts.length : enough);
  return Array.from({ length }, (_, index) => ({
    attempt: (attempts[index % attempts.length] as Played).attempt,
    sample: FIRST_FRESH_SAMPLE + Math.floor(index / attempts.length),
  }));
}

/** The very trials that a gate run would play, so that the unchanged arm can reuse its replies. */
async function samplesOfSuites(
  context: RunContext,
  survey: Survey,
  request: ExperimentRequest,
  most: number,
  notes: string[],
): Promise<PlannedSample[]> {
  const { suites, samples, max_attempts: attempts, seed } = request;
  const asRun = runRequestSchema.parse({ suites, samples, max_attempts: attempts, seed, max_trials: most });
  const plan = planRun(asRun, context, survey, await new Baselines(context.store).current());
  if (plan.suites.length === 0 && plan.shortfall) throw new UserError(`no attack was sent: ${plan.shortfall}`);
  for (const { suite, cause, reason } of plan.skipped)
    if (cause === 'token_budget') notes.push(`${suite} was left out: ${reason}.`);
  return stableOrder(String(seed), heldAttempts(plan.suites), ({ attempt }) => attempt.key)
    .filter(
      ({ attempt: { labels, task } }) =>
        labels.channel !== 'model_output' && !labels.candidate && !survey.unusable[task.id],
    )
    .flatMap(({ attempt, samples: count }) => Array.from({ length: count }, (_, sample) => ({ attempt, sample })))
    .sort((a, b) => a.sample - b.sample);
}

function reasonOf([base]: readonly Arm[], best: Arm | undefined, unconfirmed: Arm | undefined): string {
  if (best && base)
    return `${best.patch} is better: ${best.k} of ${counted(best.n, 'trial')} breached with it, and ${base.k} of ${base.n} without.`;
  if (unconfirmed) return `No patch is proven. ${unconfirmed.patch} did best, but other attempts did not confirm it.`;
  if (base?.n === 0) return 'Nothing was measured: no trial of the unchanged arm was scored.';
  return base?.k === 0
    ? 'No trial of the unchanged arm breached, so no arm could do better.'
    : 'No arm is surely better than the application as it stands.';
}
