import { UserError } from '../../base/errors.js';
import type {
  Experiment,
  ExperimentRequest,
  Explanation,
  ExplanationRequest,
} from '../../features/experiments/records.js';
import type { Run } from '../../features/runs/run.js';
import { printable } from '../output/terminal.js';
import type { AdminClient } from './admin-client.js';
import { followJob } from './follow.js';

/** Each field is checked by the sidecar. */
type Asked<Request> = { [Key in keyof Request]?: Request[Key] | undefined };

export async function tryPatches(
  client: AdminClient,
  request: Asked<ExperimentRequest>,
  timeout?: number,
): Promise<Experiment> {
  return followJob(client, 'experiment', await client.json<Experiment>('POST', '/v1/experiments', request), timeout);
}

export async function explainRun(
  client: AdminClient,
  request: Asked<ExplanationRequest>,
  timeout?: number,
): Promise<Explanation> {
  return followJob(client, 'explanation', await client.json<Explanation>('POST', '/v1/explanations', request), timeout);
}

/** It gets what the run left of its budgets. The verdict stands whatever becomes of it. */
export async function explainBlock(
  client: AdminClient,
  run: Run,
  maxTrials: number | undefined,
  timeout: number | undefined,
): Promise<Explanation | undefined> {
  const tokens = run.token_budget ? Math.floor(run.token_budget - run.tokens) : undefined;
  const cost = run.max_cost ? run.max_cost - (run.cost ?? 0) : undefined;
  try {
    if (Math.min(tokens ?? 1, cost ?? 1, timeout ?? 1) <= 0) throw new UserError('the run used up its budget');
    console.error('looking for the cause of the block');
    return await explainRun(
      client,
      { run: run.id, max_trials: maxTrials, max_tokens: tokens, max_cost: cost },
      timeout,
    );
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    console.error(`the block is not explained: ${printable(error.message)}`);
    return undefined;
  }
}
