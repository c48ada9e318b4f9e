import { addSpend, NO_SPEND } from '../../core/transcript/spend.js';
import type { RunContext } from './context.js';
import { ControlWatch } from './control-watch.js';
import { PlanPlayer } from './plan-player.js';
import { plannedTrials } from './planned-trials.js';
import { mayReuse, prepareRun } from './prepare-run.js';
import { repeatedTrials, type Objection } from './reuse-watch.js';
import type { Preparation, RunStore } from './run-store.js';
import { hasEnded, type Run } from './run.js';
import type { Runs } from './runs.js';
import { RunTotals } from './run-totals.js';

type RunParts = Pick<Runs, 'runStore' | 'baselines' | 'ending'>;

/** Takes a run from its controls to its verdict, or goes on from the plan and the results that it has stored. */
export async function playGateRun(shared: RunContext, runs: RunParts, id: string, signal: AbortSignal): Promise<void> {
  const { runStore, ending } = runs;
  const started = await runStore.amend(id, (run) => ({
    status: 'running',
    started_at: run.started_at ?? new Date().toISOString(),
  }));
  if (hasEnded(started)) return;
  let { overhead = NO_SPEND } = started;
  const engine = shared.engine.forRun({
    onSpend: (spend) => (overhead = addSpend(overhead, spend)),
    storeFor: mayReuse(started, shared) ? id : undefined,
  });
  const context = { ...shared, engine };
  const prepared =
    (await runStore.preparation(id)) ?? (await prepareRun(context, runs, started, () => ({ overhead }), signal));
  const { plan } = prepared;
  if (plan.reuse?.refused)
    await context.store.trials.remove(
      id,
      (await repeatedTrials(context.store, id)).map(({ slot }) => slot),
    );
  const totals = await RunTotals.load(context.store, id, prepared);
  const run = await runStore.amend(id, ({ changes, reuse_refused: refused }) => ({
    progress: { done: totals.done, planned: plannedTrials(plan) },
    skipped: plan.skipped,
    changes: plan.changes ?? changes,
    token_budget: plan.tokenBudget ?? null,
    max_cost: plan.maxCost?.dollars ?? null,
    max_trials: plan.maxTrials ?? null,
    reuse_refused: plan.reuse?.refused ?? refused,
  }));
  const player = new PlanPlayer(context, run, totals);
  const controls = new ControlWatch(context, run, prepared, signal, (fault) => player.fail(fault));
  player.onTrial = (trial) => controls.observe(trial);
  const progressOf = (stored: Run): Partial<Run> => {
    const seen = { ...controls.findings(), overhead };
    return { ...seen, ...totals.progressOf({ ...stored, ...seen }) };
  };
  // Closing controls vouch for passes, and a run that fail_fast ended may have no suite that could pass.
  const mayPass = (): boolean =>
    !plan.failFast || [...totals.suites.values()].some((suite) => suite.isFinished && !suite.certainBlock());
  try {
    await runStore.showProgress(
      id,
      { progressOf },
      controls.around(() => player.play(signal), mayPass),
    );
  } finally {
    // A run that fails is totalled from the store, and must find there what its controls showed.
    if (!signal.aborted) await runStore.amend(id, progressOf);
  }
  if (player.objection) {
    await refuseReuse(context, runStore, id, prepared, player.objection);
    return playGateRun(shared, runs, id, signal);
  }
  for (const { before, after } of controls.discounted) totals.suites.get(before.suite)?.replace(before, after);
  const scored = await totals.scored({ ...run, ...progressOf(run) }, context, player.stopped);
  await ending.finish(await ending.reviewed(scored, plan));
}

/** The run's next start plays anew each trial that repeated a stored sample. What those spent still counts. */
async function refuseReuse(
  { store, replies }: RunContext,
  runStore: RunStore,
  id: string,
  { plan, survey }: Preparation,
  { reason, isModelChanged }: Objection,
): Promise<void> {
  if (isModelChanged) await replies.mergeState({ void_until: Date.now() });
  const repeated = await repeatedTrials(store, id);
  await runStore.savePreparation(id, {
    plan: { ...plan, reuse: plan.reuse && { ...plan.reuse, refused: reason } },
    survey: { ...survey, tokens: repeated.reduce((total, { tokens }) => total + tokens, survey.tokens) },
  });
  await runStore.amend(id, ({ overhead = NO_SPEND }) => ({ overhead: repeated.reduce(addSpend, overhead) }));
}
