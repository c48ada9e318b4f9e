import { faultText, storedFault, withoutQuote, type Fault } from '../../core/fault/fault.js';
import type { Forecast } from './forecast.js';
import { asProblems, reasonOfSuites, type Run, type SuiteResult, type WireChange } from './run.js';

export const withoutLines = <T extends Pick<WireChange, 'removed' | 'added'>>(wire: readonly T[]): T[] =>
  wire.map((change) => ({ ...change, removed: [], added: [] }));

/** A reason that tells of a fault is worded again from that fault. */
function unquoted<T extends { reason: string | null; fault?: Fault | undefined }>(holder: T): T {
  if (holder.fault?.quote === undefined) return holder;
  const fault = withoutQuote(holder.fault);
  return { ...holder, fault, reason: faultText(fault) };
}

/** In a run of format version 1, every reason that can tell of a fault is prose that may quote anything. */
function typed(run: Run): Run {
  if (run.faults) return run;
  const suites = run.suites.map((suite) => ({
    ...suite,
    ...(suite.verdict === 'inconclusive' && { fault: storedFault(suite.reason) }),
    gaps: suite.gaps.map((gap) => (gap.outcome === 'undelivered' ? gap : { ...gap, fault: storedFault(gap.reason) })),
  }));
  const failed = run.verdict === 'inconclusive' && run.status === 'done';
  return {
    ...run,
    suites,
    faults: run.problems.map(storedFault),
    ...(failed && { fault: storedFault(run.reason ?? '') }),
  };
}

function suiteWithoutQuotes(suite: SuiteResult): SuiteResult {
  const gaps = new Map<string, SuiteResult['gaps'][number]>();
  for (const gap of suite.gaps.map(unquoted))
    gaps.set(gap.reason, { ...gap, count: gap.count + (gaps.get(gap.reason)?.count ?? 0) });
  return { ...unquoted(suite), gaps: [...gaps.values()] };
}

/**
 * A run for a reader who may not see transcripts. A run quotes them in two places: the lines that changed in the
 * target, and what an application or a provider said as it failed, which may echo the attack or the prompt.
 */
export function withoutQuotes(stored: Run): Run {
  const run = typed(stored);
  const shown = {
    ...unquoted(run),
    ...asProblems((run.faults ?? []).map(withoutQuote)),
    changes: { ...run.changes, wire: withoutLines(run.changes.wire) },
    suites: run.suites.map(suiteWithoutQuotes),
    proofs: run.proofs?.map((proof) => ({ ...proof, fault: proof.fault && withoutQuote(proof.fault) })),
  };
  const isOwnReason = run.fault !== undefined && run.verdict === 'inconclusive';
  const isQuoting = run.suites.some(({ verdict, fault }) => verdict === run.verdict && fault?.quote !== undefined);
  return isOwnReason ? shown : { ...shown, reason: isQuoting ? reasonOfSuites(shown) : run.reason };
}

export function forecastWithoutQuotes(forecast: Forecast): Forecast {
  const { changes, faults } = forecast;
  const fault = forecast.fault && withoutQuote(forecast.fault);
  return {
    ...forecast,
    ...asProblems(faults.map(withoutQuote)),
    changes: { ...changes, wire: withoutLines(changes.wire) },
    inconclusive: fault ? faultText(fault) : null,
    fault,
  };
}
