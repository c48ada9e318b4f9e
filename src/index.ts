export { startSidecar, type Sidecar, type SidecarOptions } from './sidecar/library.js';

export type { Outcome, Verdict } from './core/gate/verdict.js';
export type { Format as ReportFormat, Report } from './edges/report/report.js';
export type { Run, RunRequest, SuiteResult } from './features/runs/run.js';
export type { TrialRecord as Trial } from './core/transcript/records.js';

// For the modules that `extensions` names.
export type { Check, CheckResult, Evidence } from './core/score/types.js';
export type { Strategy } from './core/strategies/types.js';
