import { FaultError } from '../../core/fault/fault.js';
import type { RunContext } from './context.js';
import { ControlWatch } from './control-watch.js';
import { PlanPlayer } from './plan-player.js';
import { plannedTrials, planRun, suitesFor } from './plan.js';
import type { Preparation } from './run-store.js';
import { asProblems, hasEnded, type Run } from './run.js';
import type { Runs } from './runs.js';
import { surveyApplication } from './survey.js';
import { RunTotals } from './run-totals.js';

type RunParts = Pick<Runs, 'runStore' | 'baselines' | 'ending'>;

/** Takes a run from its controls to its verdict, or goes on from the plan and the results that it has stored. */
export async function playGateRun(context: RunContext, runs: RunParts, id: string, signal: AbortSignal): Promise<void> {
  const { runStore, ending } = runs;
  const started = await runStore.amend(id, (run) => ({
    status: 'running',
    started_at: run.started_at ?? new Date().toISOString(),
  }));
  if (hasEnded(started)) return;
  const prepared = (await runStore.preparation(id)) ?? (await prepare(context, runs, started, signal));
  const { plan } = prepared;
  const totals = await RunTotals.load(context.store, id, prepared);
  const run = await runStore.amend(id, ({ changes }) => ({
    progress: { done: totals.done, planned: plannedTrials(plan) },
    skipped: plan.skipped,
    changes: plan.changes ?? changes,
    token_budget: plan.tokenBudget ?? null,
  }));
  const player = new PlanPlayer(context, run, totals);
  const controls = new ControlWatch(context, run, prepared, signal, (fault) => player.fail(fault));
  player.onTrial = (trial) => controls.observe(trial);
  const progressOf = (stored: Run): Partial<Run> => {
    const seen = controls.findings();
    return { ...seen, ...totals.progressOf({ ...stored, ...seen }) };
  };
  try {
    await runStore.showProgress(
      id,
      { progressOf },
      controls.around(() => player.play(signal)),
    );
  } finally {
    // A run that fails is totalled from the store, and must find there what its controls showed.
    if (!signal.aborted) await runStore.amend(id, progressOf);
  }
  for (const { before, after } of controls.discounted) totals.suites.get(before.suite)?.replace(before, after);
  const scored = totals.scored({ ...run, ...controls.findings() }, context, player.stopped);
  await ending.finish(await ending.reviewed(scored, plan));
}

/** The plan is stored, so that a process that takes the run up plays the same trials and later readers have it. */
async function prepare(context: RunContext, runs: RunParts, run: Run, signal: AbortSignal): Promise<Preparation> {
  const { runStore, baselines } = runs;
  // What an interrupted start spent still counts against the budget.
  let spent = run.tokens;
  for (const hook of context.hooks) spent += (await hook.starting?.(run, signal)) ?? 0;
  await runStore.amend(run.id, () => ({ tokens: spent }));
  const suites = suitesFor(run.request, context.corpus);
  const seen = await surveyApplication(context, context.sources.named(run.source), suites, signal);
  const survey = { ...seen, tokens: spent + seen.tokens };
  const hash = await runStore.targets.add(survey.fingerprint);
  await runStore.amend(run.id, () => ({
    ...asProblems(Object.values(survey.unusable)),
    target_hash: hash,
    models: survey.target.models,
    model_versions: survey.target.model_versions,
    tokens: survey.tokens,
  }));
  if (survey.fatal) throw new FaultError(survey.fatal);
  const prepared = { survey, plan: planRun(run.request, context, survey, await baselines.current()) };
  await runStore.savePreparation(run.id, prepared);
  return prepared;
}
