import { faultText, type Fault } from '../../core/fault/fault.js';
import { worstVerdict } from '../../core/gate/verdict.js';
import type { Abandonment } from '../../engine/scheduler/job.js';
import type { RunContext } from './context.js';
import { unplayedSuite, type LatestResults } from './latest-results.js';
import type { Plan } from './plan.js';
import type { RunStore } from './run-store.js';
import { hasEnded, reasonOfSuites, type Run } from './run.js';
import { RunTotals } from './run-totals.js';

/** Gives a run the verdict of its worst suite, or the verdict that it already has if that is worse. */
function ended(scored: Run): Run {
  const verdict = worstVerdict([...scored.suites.map((suite) => suite.verdict), ...[scored.verdict ?? []].flat()]);
  const reason = (verdict === scored.verdict && scored.reason) || reasonOfSuites({ ...scored, verdict });
  return { ...scored, status: 'done', verdict, reason, finished_at: new Date().toISOString() };
}

/** A block stands. Every other suite turns inconclusive, so that none shows a pass that the run never vouched for. */
export function doubted(suites: Run['suites'], fault: Fault): Run['suites'] {
  const doubt = { verdict: 'inconclusive', rule: 'coverage', reason: faultText(fault), fault } as const;
  return suites.map((suite) => (suite.verdict === 'block' ? suite : { ...suite, ...doubt }));
}

/** The ways in which a run ends. */
export class RunEnding {
  constructor(
    private readonly context: Pick<RunContext, 'config' | 'store' | 'corpus' | 'hooks' | 'log'>,
    private readonly runStore: RunStore,
    private readonly latest: LatestResults,
  ) {}

  async reviewed(scored: Run, plan: Plan): Promise<Run> {
    let run = scored;
    for (const hook of this.context.hooks) run = (await hook.review?.(run, plan)) ?? run;
    return run;
  }

  async finish(scored: Run): Promise<void> {
    const { hooks, log } = this.context;
    if (hasEnded(await this.runStore.get(scored.id))) return;
    const run = ended(scored);
    for (const hook of run.rescored_from ? [] : hooks) {
      await hook
        .finished?.(run)
        .catch((error: unknown) => log.error({ run: run.id, err: error }, 'a step after the run failed'));
    }
    await this.#write(run);
  }

  /**
   * Ends a run that will not be played out, with what its stored trials show. `isAlone` says that no other process
   * will try if the store refuses, and the end is then shown from memory until a later call can store it.
   */
  async abandon(id: string, { cause, fault }: Abandonment, isAlone: boolean): Promise<void> {
    const unwritten = this.runStore.unwritten.get(id);
    if (unwritten) return this.#write(unwritten);
    const run = await this.runStore.find(id);
    if (!run || hasEnded(run)) return;
    const doubt = { verdict: 'inconclusive', reason: faultText(fault), cut_short: true } as const;
    if (cause === 'cancelled') {
      const counted = run.status === 'queued' ? run : await this.#whatItHas(run, fault);
      const finished = new Date().toISOString();
      await this.runStore.amend(id, () => ({ ...counted, ...doubt, status: 'cancelled', finished_at: finished }));
      return;
    }
    const failed = { ...(await this.#whatItHas(run, fault)), ...doubt, fault };
    await this.finish(failed).catch((error: unknown) => {
      if (isAlone) this.runStore.unwritten.set(id, ended(failed));
      throw error;
    });
  }

  async #whatItHas(run: Run, fault: Fault): Promise<Run> {
    const { store, corpus, log } = this.context;
    try {
      const prepared = await this.runStore.preparation(run.id);
      const totals = prepared && (await RunTotals.load(store, run.id, prepared));
      if (totals) {
        const scored = await this.reviewed(await totals.scored(run, this.context, fault.summary), prepared.plan);
        return { ...scored, suites: doubted(scored.suites, fault) };
      }
    } catch (error) {
      log.error({ run: run.id, err: error }, "the run's trials could not be read");
    }
    const wanted = run.request.suites ?? corpus.suites.map((suite) => suite.id);
    return { ...run, suites: wanted.flatMap((name) => unplayedSuite(corpus, name, fault)) };
  }

  async #write(run: Run): Promise<void> {
    const { id, verdict, reason } = run;
    await this.latest.publish(run);
    await this.runStore.amend(id, () => run);
    this.runStore.unwritten.delete(id);
    this.context.log.info({ run: id, verdict, reason }, 'run finished');
  }
}
