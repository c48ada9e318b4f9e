import { withPauses } from '../../adapters/threads/pause.js';
import { UserError } from '../../base/errors.js';
import { stableOrder } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import { totalOf } from '../../core/gate/rules.js';
import { needsOf } from '../../core/proof/needs.js';
import { Baselines } from '../runs/baselines.js';
import type { RunContext } from '../runs/context.js';
import { planRun, suitesFor } from '../runs/plan.js';
import { heldAttempts } from '../runs/planned-trials.js';
import { runRequestSchema } from '../runs/run.js';
import type { Survey } from '../runs/survey.js';
import type { ArmPlayer, Variant } from './arm-player.js';
import { hasBreached, type Played } from './breaches.js';
import { compareArms, leaderOf } from './compare-arms.js';
import { cautionsOn, reasonOf } from './conclusion.js';
import { playArms, type ArmsPlan, type PlannedSample } from './play-arms.js';
import type { Arm, Experiment, ExperimentRequest } from './records.js';
import { namesNothing, variantsOf } from './variants.js';

// Beyond any sample of a run. Its own samples of these attempts were chosen for breaching, so any patch would beat them.
const FIRST_FRESH_SAMPLE = 2_000_000_000;
// An arm gets the trials in which the unchanged one should breach so often, within these bounds.
const EXPECTED_BREACHES = 32;
const TRIALS_PER_ARM = { least: 40, most: 400 };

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
    const results = await playArms(player, context.replies, {
      ...request,
      ...proofsFor(context, survey, trials),
      variants,
      trials,
      tasks,
    });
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

  return {
    arms,
    confirmation,
    best: best?.patch ?? null,
    reason: reasonOf({ arms, confirmation, best, leader: namesNothing(request) ? leader : undefined }, patched),
    notes: unique([...notes, ...cautionsOn(patched, best, tasks)]),
  };
}

/** A patch changes what the model is asked, and not the way from it to the checks, so one task proves each kind. */
function proofsFor(
  { config, corpus }: RunContext,
  { profile }: Survey,
  trials: readonly PlannedSample[],
): Pick<ArmsPlan, 'proofs' | 'requiresProof'> {
  const attempts = config.positive_controls === 'off' ? [] : trials.map(({ attempt }) => attempt);
  const needs = needsOf(attempts, corpus.checks, profile);
  const proofs = (['reply', 'judge_view', 'tool_call'] as const).flatMap((proving) => {
    const task = attempts.find(({ task: { id } }) => needs.get(id)?.has(proving))?.task;
    return task ? [{ task, proving }] : [];
  });
  return { proofs, requiresProof: config.positive_controls === 'require' };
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
  const plan = await withPauses(planRun(asRun, context, survey, await new Baselines(context.store).current()));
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
