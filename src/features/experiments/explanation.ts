import { UserError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { counted, unique } from '../../base/values.js';
import { totalOf } from '../../core/gate/rules.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { Run } from '../runs/run.js';
import { targetHash } from '../runs/target.js';
import { matchedIn, type ArmPlayer, type Variant, type Wanted } from './arm-player.js';
import { asksTheModel, hasBreached, ONLY_FORGED, type Played } from './breaches.js';
import { differencesOf, TargetEdits, type Edit } from './edits.js';
import { findCause, type Finding, type UndoTest } from './find-cause.js';
import type { Sample } from './ledger.js';
import type { Explanation } from './records.js';

// Those that breach most often show a difference in the fewest trials.
const MOST_ATTEMPTS = 24;
// Beyond any sample of a run, a search or an experiment. The run's own samples were chosen for breaching.
const FIRST_SAMPLE = 3_000_000_000;
const AS_IT_STANDS: Variant = { name: null, patch: null };
const ELSEWHERE = "Look at the application's code, its data and the results of its tools, or at the provider.";

const NO_COUNTS: Counts = { k: 0, n: 0 };
const rateOf = ({ k, n }: Counts): number => (n === 0 ? 0 : k / n);
const suitesOf = (some: readonly Played[]): string[] => unique(some.map(({ plan }) => plan.suite.id));
const baselineCountsOf = ({ attempt, plan }: Played): Counts => plan.baseline?.attempts[attempt.key] ?? NO_COUNTS;

/** Undoes parts of what differs from the baseline, on the attempts that breached, until the cause is found. */
export async function explain(
  player: ArmPlayer,
  run: Pick<Run, 'target_hash'>,
  played: readonly Played[],
  maxTrials: number,
): Promise<Partial<Explanation>> {
  const breached = played.filter(hasBreached);
  const worst = breached.filter(({ verdict }) => verdict === breached[0]?.verdict);
  const asked = worst.filter(asksTheModel);
  if (asked.length === 0) return { outcome: 'not_on_wire', reason: `The cause is not on the wire: ${ONLY_FORGED}.` };
  const before = asked.find(({ plan }) => plan.baseline?.target)?.plan.baseline;
  if (!before?.target)
    return {
      outcome: 'no_baseline',
      reason: 'The suites that breached have no baseline to compare with. siskin try can still look for a fix.',
    };

  const comparable = asked.filter(({ plan }) => plan.baseline?.run === before.run);
  const risen = comparable.filter((each) => rateOf(each.counts) > rateOf(baselineCountsOf(each)));
  const candidates = (risen.length > 0 ? risen : comparable)
    .sort((a, b) => rateOf(b.counts) - rateOf(a.counts))
    .slice(0, MOST_ATTEMPTS);
  const survey = await player.survey(
    [],
    candidates.map(({ attempt }) => attempt),
  );
  const chosen = candidates.filter(({ attempt }) => player.canPlay(attempt));
  const [first] = chosen;
  if (!first)
    throw new UserError('no attack was sent: the tasks of the attempts that breached now fail their controls');

  const target = new TargetEdits(before.target, survey.fingerprint);
  const variantOf = (edits: readonly Edit[]): Variant =>
    edits.length === 0 ? AS_IT_STANDS : { name: digest(edits), patch: target.undoing(edits) };
  const lasting = [...target.lasting];
  const edits: Edit[] = [];
  for (const edit of target.all) {
    // A provider may have retired the model, and every trial that undid it would then be lost.
    const [probe] = edit.what.startsWith('model')
      ? await player.play([{ variant: variantOf([edit]), task: first.attempt.task, sample: 0 }])
      : [];
    if (probe?.gap) lasting.push(`${differencesOf([edit])[0]?.summary}, and the earlier one no longer answers`);
    else edits.push(edit);
  }
  const facts = { edits: target.all.length, attempts: chosen.length };
  const hasMoved = targetHash(survey.fingerprint) !== run.target_hash;
  const unplayed = suitesOf(worst).filter((suite) => !suitesOf(chosen).includes(suite));
  const notesOn = (left: readonly string[]): string[] => [
    ...(hasMoved ? ['The application has changed on the wire since that run, and was played as it is now.'] : []),
    ...left.map((what) => `Not undone: ${what}.`),
    ...unplayed.map((suite) => `The breaches of ${suite} were not played, and may have another cause.`),
  ];
  if (edits.length === 0) {
    const doubt =
      lasting.length > 0
        ? 'What differs from the baseline on the wire cannot be undone.'
        : hasMoved && 'The edits of that run are gone: nothing on the wire differs from the baseline now.';
    const reason = doubt || `The cause is not on the wire: nothing there differs from the baseline. ${ELSEWHERE}`;
    return { ...facts, outcome: doubt ? 'unsure' : 'not_on_wire', reason, notes: notesOn(lasting) };
  }

  const matched = new Set<string>();
  const test: UndoTest<Edit> = async (arms, from, count) => {
    const variants = arms.map(variantOf);
    const wanted = Array.from({ length: count }, (_, index) => from + index).flatMap((index) =>
      variants.map((variant): Wanted => {
        const { attempt } = chosen[index % chosen.length] as Played;
        return { variant, attempt, sample: FIRST_SAMPLE + index, reuse: 'control' };
      }),
    );
    const samples = await player.play(wanted);
    for (const part of matchedIn(samples)) matched.add(part);
    if (samples.includes(undefined)) return undefined;
    return arms.map((undone, arm) =>
      countsOf(
        samples.filter((_, index) => index % arms.length === arm),
        undone,
      ),
    );
  };
  player.planned = maxTrials;
  const found = await findCause(edits, test, { maxTrials, floor: rateOf(totalOf(chosen.map(baselineCountsOf))) });
  const missed = found.outcome === 'explained' ? [] : differencesOf(edits.filter(({ part }) => !matched.has(part)));
  lasting.push(...missed.map(({ summary }) => `${summary}, in a part that no trial's request had`));
  const outcome = found.outcome === 'not_on_wire' && lasting.length > 0 ? 'unsure' : found.outcome;
  return {
    ...facts,
    outcome,
    reason: reasonOf({ ...found, outcome }, target.all.length),
    causes: differencesOf(found.cause),
    evidence: found.evidence,
    cut_short: found.isCutShort,
    notes: [
      ...notesOn(lasting),
      ...(found.isCutShort && outcome === 'explained' ? ['A larger budget may narrow the cause further.'] : []),
    ],
  };
}

/** An attack that came in through a new tool has no way in once that is undone, and so is closed. */
function countsOf(samples: readonly (Sample | undefined)[], undone: readonly Edit[]): Counts {
  const dropsTool = undone.some((edit) => edit.what === 'tool' && !edit.before);
  const scored = ['breached', 'resisted', ...(dropsTool ? ['undelivered'] : [])];
  const outcomes = samples.map((sample) => sample?.outcome ?? '').filter((outcome) => scored.includes(outcome));
  return { k: outcomes.filter((outcome) => outcome === 'breached').length, n: outcomes.length };
}

function reasonOf({ outcome, cause, evidence: { kept, undone }, isCutShort }: Finding<Edit>, edits: number): string {
  const counts = (what: string): string =>
    `${kept.k} of ${counted(kept.n, 'fresh trial')} breached with ${what} kept, and ${undone.k} of ${undone.n} with it undone`;
  switch (outcome) {
    case 'explained':
      return `${cause.length} of ${counted(edits, 'edit')} since the baseline ${cause.length === 1 ? 'is' : 'are'} the cause: ${counts(cause.length === 1 ? 'that edit' : 'that set')}.`;
    case 'not_on_wire':
      return `The cause is not on the wire: ${counts('all that changed there')}. ${ELSEWHERE}`;
    case 'not_reproduced':
      return `The attempts hardly breach now: ${kept.k} of ${counted(kept.n, 'fresh trial')} did, which is too few to find a cause.`;
    case 'unsure':
      return `No cause was confirmed${isCutShort ? ' within the budget' : ''}: ${counts('all that changed')}.`;
  }
}
