import { judgeRoutes } from '../edges/admin/routes/judges.js';
import { InvalidFilesError } from '../adapters/config/problems.js';
import { askJudge } from '../features/judges/ask.js';
import { Calibrations } from '../features/judges/calibrations.js';
import { labelOf, tryInstrument } from '../features/judges/instrument.js';
import type { JudgeStanding } from '../features/judges/judged.js';
import { instrumentsOf, problemsOfJudges } from '../features/judges/questions.js';
import { Rescorer } from '../features/judges/rescorer.js';
import { reviewJudges } from '../features/judges/review.js';
import { registerJudgeMetrics } from '../edges/metrics/judge-metrics.js';
import type { Plan } from '../features/runs/plan.js';
import type { Run } from '../features/runs/run.js';
import type { JudgePanel } from '../engine/trial/outcome.js';
import type { Feature, Services } from './feature.js';

export const judgesFeature: Feature = ({ config, corpus, store, agent, judges, runs, hooks, registry, log }) => {
  const problems = problemsOfJudges(config, corpus);
  if (problems.length > 0) throw new InvalidFilesError(problems);

  const calibrations = new Calibrations(store);
  const instruments = instrumentsOf(config, corpus);
  const standings = (): Promise<JudgeStanding[]> => Promise.all(instruments.map((each) => calibrations.standing(each)));
  const review = (run: Run, plan: Plan): Promise<Run> =>
    reviewJudges({ bench: config, checks: corpus.checks, store, book: runs.book, calibrations }, run, plan);
  registerJudgeMetrics(registry, standings);
  hooks.push({
    async starting(run, signal) {
      let tokens = 0;
      for (const instrument of run.request.calibrate ? instruments : []) {
        tokens += await calibrations.renew(instrument, { agent, concurrency: config.concurrency, signal });
        const { state, reason } = await calibrations.standing(instrument);
        const entry = { run: run.id, judge: labelOf(instrument), state, reason };
        log[state === 'accepted' ? 'info' : 'warn'](entry, 'judge calibration');
      }
      return tokens;
    },
    review,
  });
  const rescorer = new Rescorer({ config, corpus, store, judges, book: runs.book, review, log });
  return { routes: judgeRoutes(standings, rescorer), stop: () => rescorer.close() };
};

export function createJudgePanel({
  config,
  agent,
}: Pick<Services, 'config' | 'corpus' | 'store' | 'agent' | 'log'>): JudgePanel {
  return {
    async ask(question, { messages }, signal) {
      const instrument = tryInstrument(config, question);
      if (typeof instrument === 'string') return { judgement: { error: instrument }, tokens: 0 };
      return askJudge(agent, instrument, messages, signal);
    },
  };
}
