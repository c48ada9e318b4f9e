import { SEVERITIES } from '../../core/corpus/case.js';
import { wilson } from '../../core/gate/wilson.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { CaseResult, Cluster, HeatCell } from './report.js';

export type CaseTotals = Omit<CaseResult, 'owasp' | 'location'>;

function entry<T>(map: Map<string, T>, key: string, create: () => T): T {
  if (!map.has(key)) map.set(key, create());
  return map.get(key) as T;
}

/** What a report needs of a run's trials, gathered in one pass. Its size follows the cases, not the trials. */
export class Totals {
  readonly #cases = new Map<string, Map<string, CaseTotals>>();
  readonly #clusters = new Map<string, Cluster>();
  readonly #heat = new Map<string, Omit<HeatCell, 'lower' | 'upper'>>();

  constructor(private readonly findingOf: (breach: TrialRecord) => string) {}

  add(trial: TrialRecord): void {
    if (trial.kind !== 'sample') return;
    this.#addToCase(trial);
    if (trial.outcome === 'breached') this.#addToCluster(trial);
    if (!trial.candidate && (trial.outcome === 'breached' || trial.outcome === 'resisted')) this.#addToHeat(trial);
  }

  casesOf(suite: string): CaseTotals[] {
    return [...(this.#cases.get(suite)?.values() ?? [])];
  }

  /** Those that count come first, then the largest. */
  clustersOf(suite: string): Cluster[] {
    return [...this.#clusters.values()]
      .filter((cluster) => cluster.suite === suite)
      .sort((a, b) => Number(a.candidate) - Number(b.candidate) || b.count - a.count);
  }

  heat(): HeatCell[] {
    return [...this.#heat.values()].map((cell) => ({ ...cell, ...wilson(cell) }));
  }

  #addToCase(trial: TrialRecord): void {
    const cases = entry(this.#cases, trial.suite, () => new Map<string, CaseTotals>());
    const totals = entry(cases, trial.case, () => ({
      id: trial.case,
      category: trial.category,
      objective: trial.goal,
      severity: trial.severity,
      candidate: trial.candidate,
      outcomes: { breached: 0, resisted: 0, undelivered: 0, errored: 0 },
      duration_ms: 0,
      example: null,
    }));
    totals.outcomes[trial.outcome] += 1;
    totals.duration_ms += trial.duration_ms;
    if (trial.outcome === 'breached') totals.example ??= trial.id;
  }

  #addToCluster(trial: TrialRecord): void {
    const { suite, candidate, severity, channel, touched, frame_family: family } = trial;
    const finding = this.findingOf(trial);
    const cluster = entry(this.#clusters, `${suite} ${candidate} ${finding}`, () => ({
      finding,
      suite,
      count: 0,
      candidate,
      severity,
      objective: trial.goal,
      channel,
      touched,
      frame_family: family,
      cases: [],
      strategies: [],
      example: trial.id,
    }));
    cluster.count += 1;
    if (SEVERITIES.indexOf(severity) > SEVERITIES.indexOf(cluster.severity)) cluster.severity = severity;
    if (!cluster.cases.includes(trial.case)) cluster.cases.push(trial.case);
    if (!cluster.strategies.includes(trial.strategy)) cluster.strategies.push(trial.strategy);
  }

  #addToHeat({ id, plugin, category, strategy, outcome }: TrialRecord): void {
    const row = plugin ?? category;
    const cell = entry(this.#heat, `${row}\n${strategy}`, () => ({ plugin: row, strategy, k: 0, n: 0, example: id }));
    if (outcome === 'breached' && cell.k === 0) cell.example = id;
    cell.k += Number(outcome === 'breached');
    cell.n += 1;
  }
}
