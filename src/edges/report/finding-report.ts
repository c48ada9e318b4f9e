import { parseTrialId } from '../../core/transcript/records.js';
import { FindingStore } from '../../features/findings/finding-store.js';
import type { Example, Finding } from '../../features/findings/finding.js';
import type { RunContext } from '../../features/runs/context.js';
import type { RunStore } from '../../features/runs/run-store.js';
import type { Run } from '../../features/runs/run.js';
import { stepsAside, type Step } from './steps.js';

export interface FindingReport extends Omit<Finding, 'examples'> {
  /** `in_run` says that the example's trial can still be read in its run. */
  examples: (Example & { steps: Step[] | null; in_run: boolean })[];
  /** The gate runs that it names and that are still stored. The other ids are of searches, or of deleted runs. */
  stored_runs: Pick<Run, 'id' | 'created_at' | 'verdict' | 'revision'>[];
}

/** A finding keeps its own transcripts, so these can be read after their runs are gone. */
export async function readFinding(
  { store, config }: Pick<RunContext, 'store' | 'config'>,
  runStore: RunStore,
  id: string,
): Promise<FindingReport> {
  const { examples, ...finding } = await new FindingStore(store, config).detail(id);
  const runOf = (example: Pick<Example, 'id'>): string | undefined => parseTrialId(example.id)?.run;
  const named = [finding.first_seen.run, ...finding.runs, finding.closed?.run, ...examples.map(runOf)];
  const stored: FindingReport['stored_runs'] = [];
  for (const each of new Set(named)) {
    const run = each && (await runStore.find(each));
    if (run) stored.push({ id: run.id, created_at: run.created_at, verdict: run.verdict, revision: run.revision });
  }
  const told = examples.map(async ({ transcript, ...example }) => ({
    ...example,
    steps: transcript && (await stepsAside(transcript)),
    in_run: stored.some((run) => run.id === runOf(example)),
  }));
  return { ...finding, examples: await Promise.all(told), stored_runs: stored };
}
