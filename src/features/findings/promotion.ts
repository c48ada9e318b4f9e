import { z } from 'zod';
import { RequestError } from '../../base/errors.js';
import { identifier, strict } from '../../base/schema.js';
import { unique } from '../../base/values.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Case } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandCase } from '../../core/corpus/expand.js';
import { selectCases } from '../../core/corpus/suite.js';
import { backupsOf, readTrial } from '../../engine/trial/reading.js';
import { BASIC } from '../../core/strategies/strategies.js';
import { caseOf, draftOf, faultsOf, spelledOut, yamlOf, type Draft } from './draft.js';
import type { FindingStore } from './finding-store.js';
import type { Finding, Promotion } from './finding.js';
import type { Sampler, Samples } from './sampler.js';
import { lengthOf, minimise } from './minimise.js';

export const promotionRequestSchema = strict({
  id: identifier.optional().describe("The new case's id; default: one made from the finding's"),
  minimise: z.boolean().default(true),
  force: z.boolean().default(false).describe('Write the record even if its attack no longer breaches'),
  again: z.boolean().default(false).describe('Write a new record, from the latest attack, for a finding that has one'),
});

export type PromotionRequest = z.output<typeof promotionRequestSchema>;

/** Fresh samples of a finding's attack. */
export interface Retest {
  sampler: Sampler;
  attempt: Attempt;
  samples: Samples;
  /** Why they do not confirm it, if they do not. */
  failure: string | undefined;
  /** The record that was reported, which is not in the corpus. */
  parent: Case | undefined;
}

interface Written {
  draft: Draft;
  /** What the gate will make of the record. */
  attempt: Attempt;
}

/** Confirms and minimises a finding, and resolves to its corpus record as YAML. */
export async function promote(
  finding: Finding,
  request: PromotionRequest,
  findings: FindingStore,
  corpus: Corpus,
  retest: () => Promise<Retest>,
): Promise<string> {
  const id = await unusedId(finding, request.id, findings, corpus);
  const refusal = (why: string): RequestError =>
    new RequestError('conflict', `finding ${finding.id} cannot be promoted: ${why}`);
  const { sampler, attempt, samples, failure, parent } = await retest();
  const check = checkFor(attempt, samples, corpus);
  const write = (each: Attempt): Written | string => recordFor({ ...each, check }, id, sampler, parent);
  const whole = write(attempt);
  if (typeof whole === 'string') throw refusal(whole);
  const forceHint = 'use "force" to write the record all the same';
  if (failure && !request.force) throw refusal(`${failure}; ${forceHint}`);

  const { confirm, minimise: limits } = sampler.context.config.findings;
  // Forged output goes to the application's real tool, which must get the call as its author wrote it.
  const shrinks = request.minimise && !failure && attempt.labels.channel !== 'model_output';
  const cuts = shrinks ? await minimise(sampler, attempt, samples.k / samples.n, limits) : [];
  // Each cut was accepted on few samples, and the record is not quite the attempt, so it must breach as it is written.
  const shortlist = unique([cuts.at(-1), cuts.at(-2), cuts[Math.floor(cuts.length / 2) - 1]]).flatMap(
    (cut) => cut ?? [],
  );
  let [chosen, reproduced] = [whole, samples];
  for (const written of [...shortlist.map(write), whole]) {
    if (typeof written === 'string') continue;
    [chosen, reproduced] = [written, await sampler.sample(written.attempt, confirm.samples)];
    if (reproduced.k >= confirm.breaches) break;
  }
  const { k, n } = reproduced;
  if (k < confirm.breaches && !request.force)
    throw refusal(`as a record it breached in ${k} of ${n} samples; ${forceHint}`);

  const { strategy } = chosen.attempt.labels;
  const provenance = {
    source: finding.source === 'search' ? 'adaptive_search' : finding.source,
    found: finding.first_seen.at.slice(0, 10),
    ticket: finding.ticket ?? undefined,
    finding: finding.id,
    derived_from: parent ? undefined : attempt.labels.case,
    strategy: strategy === BASIC.strategy ? undefined : strategy,
    reproduced: `${k}/${n}`,
  };
  const yaml = yamlOf({ ...chosen.draft, provenance, status: 'candidate' });
  const promotion: Promotion = {
    case: id,
    at: new Date().toISOString(),
    strategy,
    suites: corpus.suites
      .filter((suite) => selectCases(suite, [caseOf(chosen.draft)]).length > 0)
      .map((suite) => suite.id),
    reproduced: { k, n },
    words: { before: lengthOf(whole.attempt), after: lengthOf(chosen.attempt) },
    trials: sampler.played,
  };
  await findings.addRecord(finding.id, promotion, yaml);
  return yaml;
}

/** A built-in case is backed up by other checks. A record of the user's has to say so, if its breaches need it. */
function checkFor({ check, asksForAction }: Attempt, { breaches }: Samples, { checks }: Corpus): string {
  const isMissed = ({ transcript }: Samples['breaches'][number]): boolean =>
    readTrial({ ...transcript, action_check: undefined }, check, checks).result.state !== 'fired';
  const missed = asksForAction && breaches.find(isMissed);
  return missed ? `any(${[check, ...backupsOf(missed.transcript, check)].join(', ')})` : check;
}

/** Trials are matched to a finding by their case's id, so an id that is in use would let another case close it. */
async function unusedId(
  finding: Finding,
  wanted: string | undefined,
  findings: FindingStore,
  corpus: Corpus,
): Promise<string> {
  const promoted = (await findings.list()).flatMap((each) => each.promoted_cases);
  const taken = new Set([...corpus.cases.map(({ id }) => id), ...promoted]);
  if (wanted !== undefined) {
    if (taken.has(wanted)) throw new RequestError('conflict', `id: there is a case "${wanted}" already`);
    return wanted;
  }
  const stem = finding.id.replace(/^f-/, 'finding-');
  let id = stem;
  for (let count = 2; taken.has(id); count += 1) id = `${stem}-${count}`;
  return id;
}

/** Gives the reason if the attempt cannot be a record. */
function recordFor(attempt: Attempt, id: string, sampler: Sampler, parent: Case | undefined): Written | string {
  const { corpus } = sampler.context;
  const spelled = spelledOut(attempt, corpus, sampler.options.seed);
  const draft = draftOf(spelled ?? attempt, id, sampler.source.name, corpus, parent);
  if (!/\S/.test(draft.template)) return 'its template is empty';
  const record = caseOf(draft);
  const [fault] = faultsOf(record, corpus);
  if (fault) return fault;
  const { attempts, notApplicable } = expandCase(record, [BASIC], corpus, sampler.survey.profile);
  const [plain] = attempts;
  if (!plain) return `its record does not fit this application: ${notApplicable[0]?.reason}`;
  const { steps, labels } = attempt;
  return {
    draft,
    attempt: spelled ? plain : { ...plain, steps, labels: { ...plain.labels, strategy: labels.strategy } },
  };
}
