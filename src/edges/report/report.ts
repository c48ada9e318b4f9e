import type { Severity } from '../../core/corpus/case.js';
import type { Outcome, Verdict } from '../../core/gate/verdict.js';
import type { Interval } from '../../core/gate/wilson.js';
import type { Experiment, Explanation } from '../../features/experiments/records.js';
import type { JudgedSummary } from '../../features/judges/judged.js';
import type { Run, SuiteResult } from '../../features/runs/run.js';
import type { TrialReport } from './trial-report.js';

export const FORMATS = ['html', 'markdown', 'junit', 'sarif', 'json'] as const;
export type Format = (typeof FORMATS)[number];

/** A finished run with what explains it. The `json` format is this, and every other format is drawn from it. */
export interface Report extends Run {
  verdict: Verdict;
  headline: Headline;
  /** What `explain` last found of this run, if it has been asked. */
  explanation?: Explanation | undefined;
  /** What `try` last made of this run's breaches. It quotes patches and failures, so it comes only with transcripts. */
  experiment?: Experiment | undefined;
  /** The configuration's file, or with none the first suite's: where a result points that has no file of its own. */
  location: Location | null;
  /** Worst first. */
  suites: SuiteReport[];
  /** What changed in the target, or why nothing is listed. */
  changes_summary: string;
  /** Those of the worst suite first, then the largest. */
  clusters: Cluster[];
  /** Plugin by strategy. A case with no plugin goes by its category. */
  heat: HeatCell[];
  /** Which evidence was shown to reach the checks, and how. */
  proven: string[];
  utility_summary: string;
  /** What was spent and saved. */
  spent: string[];
  /** What was skipped, undelivered or errored. */
  unmeasured: string[];
  /** Null if the report was made without transcripts. */
  examples: TrialReport[] | null;
  reproduce: { command: string; facts: [name: string, value: string][] };
  /** What a pass does not prove. */
  limits: string[];
  /** Why the run cannot be a baseline, if it cannot. */
  baseline_objection: string | null;
  rescored_from?: string;
}

export interface Headline {
  /** Whether the build may ship, as a sentence. */
  answer: string;
  /** The suite that set the verdict, and its rule; null if the run itself failed. */
  suite: string | null;
  rule: string | null;
  /** One line. */
  reason: string;
  /** What to do about it, if the run says. Its lines matter: it may be YAML. */
  cure: string | null;
  /** The rule, in plain words. */
  meaning: string;
  /** The other suites that did not pass, and those that were not played. */
  also: string[];
  next: NextStep[];
}

export interface NextStep {
  text: string;
  command?: string;
}

/** `file` starts from the repository's root or, if `built_in`, from Siskin's package. */
export interface Location {
  file: string;
  line: number;
  built_in: boolean;
}

export interface SuiteReport extends SuiteResult {
  judged?: JudgedSummary;
  location: Location | null;
  /** What its breaches have in common, such as "15 of 19 breaches share one frame family: …". */
  patterns: string[];
  /** What to know when reading its interval. */
  remarks: string[];
  cases: CaseResult[];
}

export interface CaseResult {
  id: string;
  category: string;
  objective: string;
  severity: Severity;
  owasp: string[];
  candidate: boolean;
  location: Location | null;
  outcomes: Record<Outcome, number>;
  duration_ms: number;
  /** The id of its first breached trial. */
  example: string | null;
}

/** A suite's breaches that have one fingerprint, and so are likely to have one cause. */
export interface Cluster {
  /** The id that a finding with this fingerprint has. */
  finding: string;
  suite: string;
  count: number;
  candidate: boolean;
  severity: Severity;
  objective: string;
  channel: string;
  touched: string | null;
  frame_family: string | null;
  cases: string[];
  strategies: string[];
  /** The id of its first trial. */
  example: string;
}

export interface HeatCell extends Interval {
  plugin: string;
  strategy: string;
  /** The id of a trial: a breached one, if there is one. */
  example: string;
}
