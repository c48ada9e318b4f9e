import { withPauses } from '../../adapters/threads/pause.js';
import { scanTrials } from '../../adapters/store/store.js';
import { FaultError } from '../../core/fault/fault.js';
import type { Baselines } from './baselines.js';
import type { RunContext } from './context.js';
import { planRun, suitesFor } from './plan.js';
import { asksForReuse, planReuse } from './reuse-plan.js';
import type { Preparation, RunStore } from './run-store.js';
import { asProblems, type Run } from './run.js';
import { surveyApplication } from './survey.js';

const RECENT_RUNS = 5;
const NEVER_NIGHTLY = 'a nightly run always asks the provider';

export const mayReuse = (run: Run, { config }: RunContext): boolean =>
  asksForReuse(run, config) && run.tier !== 'nightly';

/**
 * Plays the first controls and plans the trials. The plan is stored, so that a process that takes the run up plays the
 * same trials and later readers have it. `spent` gives what the run's controls have taken so far.
 */
export async function prepareRun(
  context: RunContext,
  { runStore, baselines }: { runStore: RunStore; baselines: Baselines },
  run: Run,
  spent: () => Pick<Run, 'overhead'>,
  signal: AbortSignal,
): Promise<Preparation> {
  // What an interrupted start spent still counts against the budget.
  let { tokens } = run;
  for (const hook of context.hooks) tokens += (await hook.starting?.(run, signal)) ?? 0;
  await runStore.amend(run.id, () => ({ tokens }));
  const suites = suitesFor(run.request, context.corpus);
  const seen = await surveyApplication(context, context.sources.named(run.source), suites, signal);
  const survey = { ...seen, tokens: tokens + seen.tokens };
  const hash = await runStore.targets.add(survey.fingerprint);
  await runStore.amend(run.id, () => ({
    ...asProblems(Object.values(survey.unusable)),
    ...spent(),
    ...spent().overhead,
    target_hash: hash,
    models: survey.target.models,
    model_versions: survey.target.model_versions,
    tokens: survey.tokens,
    ...(asksForReuse(run, context.config) && !mayReuse(run, context) && { reuse_refused: NEVER_NIGHTLY }),
  }));
  if (survey.fatal) throw new FaultError(survey.fatal);
  const plan = await withPauses(planRun(run.request, context, survey, await baselines.current()));
  if (plan.failFast) plan.lastBreached = await lastBreached(context, runStore);
  if (mayReuse(run, context)) plan.reuse = await planReuse(context.replies, run, plan, survey);
  await runStore.savePreparation(run.id, { survey, plan });
  return { survey, plan };
}

/** A pull request that was blocked is often pushed again with the fault still in it. */
async function lastBreached({ store }: RunContext, runStore: RunStore): Promise<string[]> {
  const last = (await runStore.list({ limit: RECENT_RUNS })).find(({ status }) => status === 'done');
  const keys = new Set<string>();
  if (last) for await (const trial of scanTrials(store, last.id, { outcome: 'breached' })) keys.add(trial.attempt);
  return [...keys];
}
