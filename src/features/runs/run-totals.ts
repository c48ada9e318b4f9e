import { withPauses } from '../../adapters/threads/pause.js';
import { totalOf } from '../../core/gate/rules.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { scanTrials, type Store } from '../../adapters/store/store.js';
import type { RunContext } from './context.js';
import { coverageOfPlan } from './plan-coverage.js';
import { SuiteTotals } from './suite-totals.js';
import type { Preparation } from './run-store.js';
import type { Run } from './run.js';
import { Spending } from './spending.js';
import { withEarnedVerdicts } from './earned-verdicts.js';
import { addSpend, NO_SPEND } from '../../core/transcript/spend.js';
import { isAudited, type ReusePlan } from './reuse-plan.js';
import { ReuseWatch } from './reuse-watch.js';

/** What a run's trials add up to. It all comes from stored results, so any process can take the run up. */
export class RunTotals {
  readonly suites: Map<string, SuiteTotals>;
  readonly spending: Spending;
  readonly reuse: ReuseWatch;
  readonly #reusePlan: ReusePlan | undefined;
  /** The slots that had a result when it was loaded. */
  readonly stored = new Set<number>();
  /** Planned trials that were played or forgone. */
  done = 0;

  private constructor(readonly prepared: Preparation) {
    const { plan, survey } = prepared;
    this.suites = new Map(plan.suites.map((each) => [each.suite.id, new SuiteTotals(each, plan.failFast)]));
    this.spending = new Spending(plan, survey.tokens);
    this.reuse = new ReuseWatch();
    this.#reusePlan = plan.reuse;
  }

  static async load(store: Store, run: string, prepared: Preparation): Promise<RunTotals> {
    const totals = new RunTotals(prepared);
    for await (const trial of scanTrials(store, run)) {
      totals.stored.add(trial.slot);
      totals.add(trial);
    }
    return totals;
  }

  add(trial: TrialRecord): void {
    this.suites.get(trial.suite)?.add(trial);
    this.spending.add(trial);
    if (this.#reusePlan) this.reuse.add(trial, isAudited(this.#reusePlan, trial.attempt, trial.sample));
    if (trial.kind === 'sample') this.done += 1;
  }

  progressOf(run: Run): Pick<Run, 'progress' | 'tokens' | 'usage' | 'cost' | 'reused'> {
    const { progress, later_control_tokens: later = 0, overhead = NO_SPEND } = run;
    const { tokens, ofTrials, reused } = this.spending;
    return {
      progress: { ...progress, done: this.done },
      tokens: tokens + later,
      ...addSpend(ofTrials, overhead),
      reused,
    };
  }

  /** The run with its suites' results. `stopped` says why it ended early, if it did. */
  async scored(run: Run, context: Pick<RunContext, 'config' | 'corpus'>, stopped: string | undefined): Promise<Run> {
    const { checks } = context.corpus;
    const { plan, survey } = this.prepared;
    const suites = [...this.suites.values()];
    const used = new Set(plan.suites.flatMap(({ attempts }) => attempts.map(({ check }) => check)));
    const counted: Run = {
      ...run,
      ...this.progressOf(run),
      ...(plan.shortfall && { verdict: 'inconclusive', reason: plan.shortfall }),
      cut_short: stopped !== undefined,
      suites: suites.map((suite) => suite.result(stopped)),
      utility: { control: survey.utility, attack: totalOf(suites.map(({ utility }) => utility)) },
      coverage: await withPauses(
        coverageOfPlan(
          plan,
          survey.profile,
          suites.map(({ tally }) => tally),
        ),
      ),
      scorers: Object.fromEntries([...used].flatMap((check) => Object.entries(checks.versionsOf(check)))),
    };
    return withEarnedVerdicts(counted, this.prepared, context);
  }
}
