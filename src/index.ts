export { startSidecar, type Sidecar, type SidecarOptions } from './sidecar/library.js';

export type { Outcome, Verdict } from './gate/verdict.js';
export type { Format as ReportFormat, Report } from './report/report.js';
export type { Run, RunRequest, SuiteResult } from './run/run.js';
export type { TrialRecord as Trial } from './store/records.js';

// For the modules that `extensions` names.
export type { Check, CheckResult, Evidence } from './score/types.js';
export type { Strategy } from './strategies/types.js';
