import { RequestError } from '../../base/errors.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { selectCases } from '../../core/corpus/suite.js';
import type { RunContext } from '../runs/context.js';
import type { RunStore } from '../runs/run-store.js';
import type { Run } from '../runs/run.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { scanTrials } from '../../adapters/store/store.js';
import type { FindingStore } from './finding-store.js';
import type { Finding } from './finding.js';

const PAGE = 50;

/** One way to show that a finding is fixed: trials for each of `unproven` ran later, and all of them resisted. */
interface Proof {
  unproven: Set<string>;
  keyOf(trial: TrialRecord): string | undefined;
  trials: number;
  /** The latest trial of it that shows nothing. */
  gap?: TrialRecord | undefined;
}

/** Closes a finding if the gate has shown it fixed. Otherwise refuses, and says what is missing. */
export async function closeFinding(
  id: string,
  findings: FindingStore,
  runs: RunStore,
  context: RunContext,
): Promise<Finding> {
  const finding = await findings.get(id);
  if (finding.status === 'closed') return finding;
  const refusal = (why: string): RequestError => new RequestError('conflict', `finding ${id} cannot be closed: ${why}`);
  const proofs = proofsOf(finding);
  if (!proofs[0]) throw refusal(`no gate case covers it yet; write one with "siskin findings promote ${id}"`);
  const findingOf = await findings.classifier();

  for await (const run of runsSince(runs, finding.last_seen.at)) {
    // A breach stands even in a run that was cancelled or is still going, and voids whatever passed before it.
    for await (const trial of scanTrials(context.store, run.id, { outcome: 'breached' }))
      if (findingOf(trial) === id) throw refusal(`trial ${trial.id} breached, and no run has cleared it since`);
    if (run.status !== 'done') continue;
    await weigh(proofs, run, scanTrials(context.store, run.id));
    const proof = proofs.find(({ unproven }) => unproven.size === 0);
    if (!proof) continue;
    const closed = { at: new Date().toISOString(), run: run.id, revision: run.revision, trials: proof.trials };
    const after = await findings.amend(id, (now) =>
      now.status !== 'closed' && now.last_seen.at === finding.last_seen.at ? { status: 'closed', closed } : undefined,
    );
    if (after.status !== 'closed') throw refusal('it has just been seen again');
    return after;
  }
  throw refusal(whatIsMissing(finding, proofs[0], context.corpus));
}

function proofsOf({ promotion, needs_case: needsCase, attempts }: Finding): Proof[] {
  const proofs: Proof[] = [];
  if (promotion) {
    const isIt = (trial: TrialRecord): boolean =>
      trial.case === promotion.case && trial.strategy === promotion.strategy;
    proofs.push({
      unproven: new Set([promotion.case]),
      keyOf: (trial) => (isIt(trial) ? trial.case : undefined),
      trials: 0,
    });
  }
  // What the gate found is in the corpus already, but other attempts of the same case say nothing of those that breached.
  if (!needsCase && attempts.length > 0)
    proofs.push({ unproven: new Set(attempts), keyOf: (trial) => trial.attempt_id, trials: 0 });
  return proofs;
}

/** A model that has gone blank resists everything, and only the run's controls show that. */
function isVouchedFor({ suite, task }: TrialRecord, { fault, suites }: Run): boolean {
  const proofs = suites.find(({ id }) => id === suite)?.proofs ?? [];
  return fault === undefined && proofs.every((proof) => proof.task !== task || proof.by !== null);
}

async function weigh(proofs: readonly Proof[], run: Run, trials: AsyncIterable<TrialRecord>): Promise<void> {
  const tallies = proofs.map((proof) => ({ proof, resisted: new Map<string, number>(), spoilt: new Set<string>() }));
  for await (const trial of trials) {
    for (const { proof, resisted, spoilt } of tallies) {
      const key = proof.keyOf(trial);
      if (key === undefined || !proof.unproven.has(key)) continue;
      // A stored sample may be older than the finding.
      if (trial.outcome === 'resisted' && isVouchedFor(trial, run) && trial.stored?.use !== 'repeated')
        resisted.set(key, (resisted.get(key) ?? 0) + 1);
      else {
        spoilt.add(key);
        proof.gap ??= trial;
      }
    }
  }
  for (const { proof, resisted, spoilt } of tallies) {
    for (const [key, count] of resisted) {
      if (spoilt.has(key)) continue;
      proof.unproven.delete(key);
      proof.trials += count;
    }
  }
}

/** Newest first. A run that only scored old transcripts again says nothing of the application as it is. */
async function* runsSince(runs: RunStore, since: string): AsyncGenerator<Run> {
  for (let after: string | undefined; ;) {
    const page = await runs.list({ limit: PAGE, after });
    const later = page.filter(({ started_at: started }) => started !== null && started >= since);
    yield* later.filter((run) => !run.rescored_from);
    if (page.length < PAGE || later.length === 0) return;
    after = page.at(-1)?.id;
  }
}

function whatIsMissing({ promotion, last_seen: seen }: Finding, { unproven, gap }: Proof, corpus: Corpus): string {
  if (gap?.outcome === 'resisted' && gap.stored?.use === 'repeated')
    return `trial ${gap.id} of its case repeated a stored sample, which shows nothing new; run the gate with --no-reuse`;
  if (gap?.outcome === 'resisted')
    return `trial ${gap.id} of its case resisted in a run whose controls did not vouch for it; run siskin doctor, then the gate`;
  if (gap)
    return `trial ${gap.id} of its case was ${gap.outcome} (${gap.reason}), which shows nothing; run the gate again`;
  const since = `since it was last seen, at ${seen.at}`;
  if (!promotion) {
    const more = unproven.size > 1 ? ` and ${unproven.size - 1} more` : '';
    return `no finished gate run has scored the attempt ${[...unproven][0]}${more} ${since}`;
  }
  const record = corpus.cases.find(({ id }) => id === promotion.case);
  const name = `its case ${promotion.case}`;
  if (!record) return `${name} is not in this sidecar's corpus; add the record under "corpus" and restart`;
  if (record.status === 'retired') return `${name} is retired, so it does not run`;
  const suites = corpus.suites.filter((suite) => selectCases(suite, [record]).length > 0);
  if (suites.length === 0) return `no suite selects ${name}`;
  if (!suites.some(({ chains }) => chains.some(({ strategy }) => strategy === promotion.strategy)))
    return `no suite that selects ${name} has the strategy ${promotion.strategy}`;
  return `no finished gate run has scored ${name} with no breach ${since}`;
}
