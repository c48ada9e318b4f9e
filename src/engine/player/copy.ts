import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { NO_SPEND } from '../../core/transcript/spend.js';
import type { TrialLog } from '../../adapters/store/store.js';
import type { PlannedTrial } from '../scheduler/queue.js';

/** Gives a stored trial's result to the other suites that hold it. What it spent stays with the original. */
export async function copyTrial(
  log: TrialLog,
  { run, slot: played }: PlannedTrial,
  copies: readonly PlannedTrial[],
): Promise<TrialRecord[]> {
  if (copies.length === 0) return [];
  const { trial, transcript } = (await log.get(run, played)) ?? {};
  if (!trial || !transcript) throw new Error(`trial ${trialId(run, played)} is not in the store`);
  const unspent = { ...NO_SPEND, tokens: 0, reused: undefined, copy_of: trial.id };
  return Promise.all(
    copies.map(({ slot, suite, experiment }) =>
      log.add({ ...trial, ...unspent, id: trialId(run, slot), slot, suite, experiment }, transcript),
    ),
  );
}
