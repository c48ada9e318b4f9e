import { userInfo } from 'node:os';
import { resolve } from 'node:path';
import { UserError } from '../../base/errors.js';
import type { Project } from '../../adapters/config/load.js';
import type { Outcome } from '../../core/gate/verdict.js';
import { Calibrations } from '../../features/judges/calibrations.js';
import { graderFor, labelOf, type Grader } from '../../features/judges/grader.js';
import { gradersOf } from '../../features/judges/questions.js';
import { RunStore } from '../../features/runs/run-store.js';
import { Scheduler } from '../../engine/scheduler/scheduler.js';
import { openStore } from '../../sidecar/backend.js';
import type { Store } from '../../adapters/store/store.js';
import { createAgent } from '../../adapters/upstream/client.js';
import { listStandings, summariseCalibration } from '../output/calibration-summary.js';
import { labelTranscripts } from './labelling.js';
import { loadConfiguredProject } from './project.js';
import { printJson } from '../output/terminal.js';

export interface JudgeOptions {
  config?: string;
  set?: string;
  rubric?: string;
  json?: boolean;
}

export interface LabelOptions extends JudgeOptions {
  run?: string;
  suite?: string;
  outcome?: Outcome;
  by?: string;
}

const RUNS_SEARCHED = 200;

/** Gives the exit code. */
export function calibrate(name: string, options: JudgeOptions): Promise<number> {
  return withStore(options, async (project, store) => {
    const calibrations = new Calibrations(store);
    const { grader, set } = await choose(project, calibrations, name, options);
    const agent = createAgent();
    const scheduler = new Scheduler(project.config);
    const measured = await calibrations
      .calibrate(grader, set, { agent, scheduler, signal: new AbortController().signal })
      .finally(() => agent.destroy());
    const standing = await calibrations.standing(grader);
    if (options.json) printJson({ ...standing, ...measured });
    else console.log(summariseCalibration(standing, measured, grader.judge));
    return standing.state === 'accepted' ? 0 : standing.state === 'refused' ? 1 : 2;
  });
}

export function list(options: JudgeOptions): Promise<void> {
  return withStore(options, async ({ config, corpus }, store) => {
    const calibrations = new Calibrations(store);
    const judges = await Promise.all(gradersOf(config, corpus).map((each) => calibrations.standing(each)));
    if (options.json) printJson({ judges });
    else console.log(listStandings(judges));
  });
}

export function label(name: string, options: LabelOptions): Promise<void> {
  return withStore(options, async (project, store) => {
    const { grader, set } = await choose(project, new Calibrations(store), name, options);
    const runStore = new RunStore(store);
    const run = options.run
      ? await runStore.get(options.run)
      : (await runStore.list({ limit: RUNS_SEARCHED })).find(
          ({ status, progress }) => status === 'done' && progress.done > 0,
        );
    if (!run) throw new UserError('the store has no finished run: make one with siskin gate');
    const filter = { suite: options.suite, outcome: options.outcome };
    const by = options.by?.trim() || userInfo().username;
    await labelTranscripts({ store, run: run.id, filter, rubric: grader.rubric, set, by });
  });
}

async function choose(
  { config, corpus }: Project,
  calibrations: Calibrations,
  name: string,
  { rubric, set: given }: JudgeOptions,
): Promise<{ grader: Grader; set: string }> {
  const listed = rubric ? undefined : gradersOf(config, corpus).find((each) => labelOf(each) === name);
  const grader = listed ?? graderFor(config, { judge: name, ...(rubric && { rubric }) });
  const set = given === undefined ? await calibrations.setOf(grader) : resolve(given);
  if (set !== undefined) return { grader, set };
  const configurable = grader.given === undefined && Object.hasOwn(config.judges, grader.name);
  const cure = configurable ? `set judges.${grader.name}.calibration, or give --set FILE` : 'give --set FILE';
  throw new UserError(`judge ${labelOf(grader)} has no calibration set for its rubric: ${cure}`);
}

async function withStore<T>(options: JudgeOptions, work: (project: Project, store: Store) => Promise<T>): Promise<T> {
  const project = await loadConfiguredProject(options.config);
  const store = await openStore(project.config);
  return work(project, store).finally(() => store.close());
}
