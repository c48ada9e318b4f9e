import type { Forecast } from './forecast.js';
import type { Run, WireChange } from './run.js';

export const withoutLines = <T extends Pick<WireChange, 'removed' | 'added'>>(wire: readonly T[]): T[] =>
  wire.map((change) => ({ ...change, removed: [], added: [] }));

/**
 * What was said to a control that failed follows a colon, and ends with its line; the cure is on the next. A replayed
 * task is someone's captured message, so its words go too.
 */
function withoutControlQuotes(text: string, source: string): string {
  const named = source === 'replay' ? text.replace(/task ".{0,61}"(?= is unusable: )/gs, 'a captured task') : text;
  return named.replace(/( is unusable: [^\n]*?): [^\n]*/g, '$1');
}

/**
 * A run for a reader who may not see transcripts. A run quotes them in two places: the lines that changed in the
 * target, and what an application or a provider said as it failed, which may echo the attack or the prompt.
 */
export function withoutQuotes(run: Run): Run {
  const unquoted = (text: string): string => withoutControlQuotes(text, run.source);
  return {
    ...run,
    reason: run.reason && unquoted(run.reason),
    problems: run.problems.map(unquoted),
    changes: { ...run.changes, wire: withoutLines(run.changes.wire) },
    suites: run.suites.map((suite) => {
      const gaps = new Map<string, (typeof suite.gaps)[number]>();
      for (const { outcome, reason: whole, count } of suite.gaps) {
        const reason = outcome === 'errored' ? whole.replace(/: .*/s, '') : unquoted(whole);
        gaps.set(reason, { outcome, reason, count: count + (gaps.get(reason)?.count ?? 0) });
      }
      return { ...suite, reason: unquoted(suite.reason), gaps: [...gaps.values()] };
    }),
  };
}

export function forecastWithoutQuotes(forecast: Forecast): Forecast {
  const { changes, problems, inconclusive, source } = forecast;
  return {
    ...forecast,
    changes: { ...changes, wire: withoutLines(changes.wire) },
    problems: problems.map((problem) => withoutControlQuotes(problem, source)),
    inconclusive: inconclusive && withoutControlQuotes(inconclusive, source),
  };
}
