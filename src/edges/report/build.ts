import { RequestError } from '../../base/errors.js';
import { unique } from '../../base/values.js';
import { experimentOf, explanationOf, explanationWithoutQuotes } from '../../features/experiments/study-store.js';
import { FindingStore } from '../../features/findings/finding-store.js';
import { VERDICTS } from '../../core/gate/verdict.js';
import { objectionTo } from '../../features/runs/baselines.js';
import type { RunContext } from '../../features/runs/context.js';
import { hasEnded, type Run } from '../../features/runs/run.js';
import { withoutQuotes } from '../../features/runs/without-quotes.js';
import { parseTrialId, type Transcript, type TrialRecord } from '../../core/transcript/records.js';
import { scanTrials, type Store } from '../../adapters/store/store.js';
import { headlineOf } from './headline.js';
import { locator } from './locations.js';
import type { Cluster, Report, SuiteReport } from './report.js';
import { reproduceOf } from './reproduce.js';
import { Totals } from './totals.js';
import { exampleAside, reportOnTrial, type TrialReport } from './trial-report.js';
import {
  changesSummary,
  limitsOf,
  patternsOf,
  proofSummary,
  remarksOn,
  unmeasuredIn,
  utilitySummary,
} from './wording.js';
import { spendSummary } from './spend-wording.js';

const MOST_EXAMPLES = 8;

export async function buildReport(
  { store, corpus, config }: Pick<RunContext, 'store' | 'corpus' | 'config'>,
  stored: Run,
  { transcripts }: { transcripts: boolean },
): Promise<Report> {
  const run = transcripts ? stored : withoutQuotes(stored);
  if (!hasEnded(run))
    throw new RequestError('conflict', `run ${run.id} is ${run.status}; it has a report once it has ended`);
  const totals = new Totals(await new FindingStore(store, config).classifier());
  for await (const trial of scanTrials(store, run.id)) totals.add(trial);

  const locate = locator(config.directory);
  const cases = new Map(corpus.cases.map((each) => [each.id, each]));
  const suites = run.suites
    .toSorted((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict))
    .map((suite): SuiteReport => ({
      ...suite,
      location: locate([...corpus.suites, ...corpus.builtInSuites].find(({ id }) => id === suite.id)?.origin),
      patterns: patternsOf(suite),
      remarks: remarksOn(suite),
      cases: totals
        .casesOf(suite.id)
        .map((each) => ({
          ...each,
          owasp: cases.get(each.id)?.owasp ?? [],
          location: locate(cases.get(each.id)?.origin),
        })),
    }));
  const clusters = suites.flatMap(({ id }) => totals.clustersOf(id));
  const explanation = await explanationOf(store, run.id);
  return {
    ...run,
    explanation: explanation && !transcripts ? explanationWithoutQuotes(explanation) : explanation,
    experiment: transcripts ? await experimentOf(store, run.id) : undefined,
    verdict: run.verdict ?? 'inconclusive',
    headline: headlineOf(run, explanation),
    location: locate(config.file ? { file: config.file, line: 1, builtIn: false } : corpus.suites[0]?.origin),
    suites,
    changes_summary: changesSummary(run),
    clusters,
    heat: totals.heat(),
    proven: proofSummary(run),
    utility_summary: utilitySummary(run),
    spent: spendSummary(run),
    unmeasured: unmeasuredIn(run),
    examples: transcripts ? await examplesOf(store, run, suites, clusters) : null,
    reproduce: reproduceOf(run),
    limits: limitsOf(run),
    baseline_objection: objectionTo(run) ?? null,
  };
}

async function storedTrial(store: Store, id: string): Promise<{ trial: TrialRecord; transcript: Transcript | null }> {
  const place = parseTrialId(id);
  const found = place && (await store.trials.get(place.run, place.slot));
  if (!found) throw new RequestError('missing', `there is no trial "${id}"`);
  return found;
}

export async function readTrial(store: Store, id: string): Promise<TrialReport> {
  const { trial, transcript } = await storedTrial(store, id);
  return reportOnTrial(trial, transcript);
}

/** Breaches, each suite's largest cluster first. Then one trial of each other outcome, since those can be wrong too. */
async function examplesOf(store: Store, run: Run, suites: SuiteReport[], clusters: Cluster[]): Promise<TrialReport[]> {
  const leading = suites.flatMap(({ id }) => clusters.find(({ suite }) => suite === id) ?? []);
  const breaches = unique([...leading, ...clusters].map(({ example }) => example)).slice(0, MOST_EXAMPLES);
  const others = await Promise.all(
    (['errored', 'undelivered', 'resisted'] as const).map((outcome) =>
      store.trials.list(run.id, { outcome, limit: 1 }),
    ),
  );
  const ids = [...breaches, ...others.flat().map(({ id }) => id)];
  const stored = await Promise.all(ids.map((id) => storedTrial(store, id)));
  return Promise.all(stored.flatMap(({ trial, transcript }) => (transcript ? [exampleAside(trial, transcript)] : [])));
}
