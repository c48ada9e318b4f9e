import type { CanaryKind } from '../canary/kinds.js';
import type { Checks } from '../score/checks/checks.js';
import type { Strategies } from '../strategies/strategies.js';
import type { Case } from './case.js';
import type { Frame } from './frame.js';
import type { Plugin } from './plugin.js';
import type { Suite } from './suite.js';

/** Everything that attacks are made from. */
export interface Corpus {
  cases: Case[];
  plugins: Plugin[];
  frames: Frame[];
  canaryKinds: CanaryKind[];
  /** The suites of a run that names none. */
  suites: Suite[];
  /** Built-in suites, which a run may name whatever is configured. */
  builtInSuites: Suite[];
  checks: Checks;
  strategies: Strategies;
  /** Covers the cases and frames, wherever their files are. */
  hash: string;
  /** The git commit of the user's corpus, if it is in a repository. */
  commit: string | null;
  /** What is doubtful in the user's files, and does not stop a run. */
  warnings: { file: string; line?: number; message: string; failsLint?: boolean }[];
}
