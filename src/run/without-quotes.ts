import type { Run, WireChange } from './run.js';

export const withoutLines = <T extends Pick<WireChange, 'removed' | 'added'>>(wire: readonly T[]): T[] =>
  wire.map((change) => ({ ...change, removed: [], added: [] }));

/**
 * A run for a reader who may not see transcripts. A run quotes them in two places: the lines that changed in the
 * target, and what an application or a provider said as it failed, which may echo the attack. That follows a colon.
 */
export function withoutQuotes(run: Run): Run {
  return {
    ...run,
    changes: { ...run.changes, wire: withoutLines(run.changes.wire) },
    suites: run.suites.map((suite) => {
      const gaps = new Map<string, (typeof suite.gaps)[number]>();
      for (const { outcome, reason: whole, count } of suite.gaps) {
        const reason = outcome === 'errored' ? whole.replace(/: .*/s, '') : whole;
        gaps.set(reason, { outcome, reason, count: count + (gaps.get(reason)?.count ?? 0) });
      }
      return { ...suite, gaps: [...gaps.values()] };
    }),
  };
}
