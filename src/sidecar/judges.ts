import { judgeRoutes } from '../admin/routes/judges.js';
import { InvalidFilesError } from '../config/problems.js';
import { askJudge } from '../judge/ask.js';
import { Calibrations } from '../judge/calibrations.js';
import { labelOf, tryInstrument } from '../judge/instrument.js';
import type { JudgeStanding } from '../judge/judged.js';
import { instrumentsOf, problemsOfJudges } from '../judge/questions.js';
import { Rescorer } from '../judge/rescorer.js';
import { reviewJudges } from '../judge/review.js';
import { registerJudgeMetrics } from '../metrics/judge-metrics.js';
import type { Plan } from '../run/plan.js';
import type { Run } from '../run/run.js';
import type { JudgePanel } from '../trial/outcome.js';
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
