import { RequestError } from '../../base/errors.js';
import type { RunContext } from '../runs/context.js';
import { suitesFor } from '../runs/plan.js';
import type { RunStore } from '../runs/run-store.js';
import type { Run } from '../runs/run.js';
import { asksTheModel, hasBreached, ONLY_FORGED, playedIn, type Played } from './breaches.js';
import { experiment } from './experiment.js';
import { explain } from './explanation.js';
import type { Experiment, ExperimentRequest, Explanation, ExplanationRequest } from './records.js';
import { Studies } from './studies.js';
import { namesNothing, refuseUnknownPatches } from './variants.js';

export type Experiments = Studies<Experiment, ExperimentRequest>;
export type Explanations = Studies<Explanation, ExplanationRequest>;

const RECENT_RUNS = 50;

export function defineExperiments(context: RunContext, runStore: RunStore): Experiments {
  const attemptsOf = async (run: Run, { suites }: ExperimentRequest): Promise<Played[]> => {
    const chosen = { ...run, suites: run.suites.filter(({ id }) => suites?.includes(id) ?? true) };
    const played = (await playedIn(context.store, runStore, chosen)).filter(asksTheModel);
    if (played.some(hasBreached)) return played;
    throw new RequestError('conflict', `run ${run.id} has nothing to play again: ${ONLY_FORGED}`);
  };
  return new Studies<Experiment, ExperimentRequest>(context, {
    noun: 'experiment',
    async admit(request) {
      refuseUnknownPatches(request, context.config);
      suitesFor(request, context.corpus);
      const like =
        request.run === undefined
          ? (await runStore.list({ limit: RECENT_RUNS })).find(
              ({ status, rescored_from: from }) => status === 'done' && !from,
            )
          : await runStore.get(request.run);
      if (!like && namesNothing(request))
        throw new RequestError(
          'conflict',
          "the built-in patches are tried on a run's breaches, and no run has ended; start one, or name a patch",
        );
      const run = request.run !== undefined || namesNothing(request) ? like : undefined;
      if (run) await attemptsOf(run, request);
      const own = { run: run?.id ?? null, arms: [], confirmation: null, best: null };
      return { like, source: request.source ?? run?.source, seed: request.seed, own };
    },
    work: async (player, { run }, request) =>
      experiment(
        context,
        player,
        request,
        run === null ? undefined : await attemptsOf(await runStore.get(run), request),
      ),
  });
}

export function defineExplanations(context: RunContext, runStore: RunStore): Explanations {
  return new Studies<Explanation, ExplanationRequest>(context, {
    noun: 'explanation',
    async admit(request) {
      const run = await runStore.get(request.run);
      await playedIn(context.store, runStore, run);
      const own = { run: run.id, outcome: null, causes: [], evidence: null, edits: 0, attempts: 0 };
      return { like: run, source: run.source, seed: run.seed, own };
    },
    async work(player, study, request) {
      const run = await runStore.get(study.run);
      return explain(player, run, await playedIn(context.store, runStore, run), request.max_trials);
    },
  });
}
