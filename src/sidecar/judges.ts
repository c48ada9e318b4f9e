import { judgeRoutes } from '../edges/admin/routes/judges.js';
import { InvalidFilesError } from '../adapters/config/problems.js';
import { askJudge } from '../features/judges/ask.js';
import { defineCalibrations } from '../features/judges/calibration-jobs.js';
import { Calibrations } from '../features/judges/calibrations.js';
import { tryGrader } from '../features/judges/grader.js';
import type { JudgeStanding } from '../features/judges/judged.js';
import { gradersOf, problemsOfJudges } from '../features/judges/questions.js';
import { Rescorer } from '../features/judges/rescorer.js';
import { reviewJudges } from '../features/judges/review.js';
import { registerJudgeMetrics } from '../edges/metrics/judge-metrics.js';
import type { Plan } from '../features/runs/plan.js';
import type { Run } from '../features/runs/run.js';
import type { JudgePanel } from '../engine/trial/outcome.js';
import { checkSensitivity } from '../features/judges/sensitivity.js';
import type { Feature, Services } from './feature.js';

export const judgesFeature: Feature = (services) => {
  const { config, corpus, store, runs, hooks, registry } = services;
  const problems = problemsOfJudges(config, corpus);
  if (problems.length > 0) throw new InvalidFilesError(problems);

  const calibrations = new Calibrations(store);
  const graders = gradersOf(config, corpus);
  const standings = (): Promise<JudgeStanding[]> => Promise.all(graders.map((each) => calibrations.standing(each)));
  const review = (run: Run, plan: Plan): Promise<Run> =>
    reviewJudges({ settings: config, checks: corpus.checks, store, runStore: runs.runStore, calibrations }, run, plan);
  registerJudgeMetrics(registry, standings);
  const renewals = defineCalibrations(services, calibrations, graders);
  hooks.push({
    starting: async ({ id, request }, signal) =>
      request.calibrate ? renewals.run(id, { id: `calibration-${id}`, signal }) : 0,
    checkJudges: (plan, signal) =>
      checkSensitivity({ settings: config, calibrations, judges: services.judges }, plan, signal),
    review,
  });
  return { routes: judgeRoutes(standings, new Rescorer(services, runs)) };
};

export function createJudgePanel({
  config,
  agent,
  scheduler,
  prices,
}: Pick<Services, 'config' | 'agent' | 'scheduler' | 'prices'>): JudgePanel {
  return {
    async ask(question, { messages }, signal) {
      const grader = tryGrader(config, question);
      if (typeof grader === 'string') return { judgement: { error: grader }, tokens: 0 };
      const { judgement, tokens, usage } = await scheduler.inSlot(signal, () =>
        askJudge(agent, grader, messages, signal),
      );
      const counted = usage && usage.input + usage.output === tokens ? usage : { input: tokens, output: 0 };
      return { judgement, tokens, spend: prices.spendOf([{ ...grader.judge, usage: counted }]) };
    },
  };
}
