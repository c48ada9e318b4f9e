import { counted } from '../../base/values.js';
import type { Explanation } from '../../features/experiments/records.js';
import type { SuiteResult, WireChange } from '../../features/runs/run.js';

type Lines = Pick<WireChange, 'removed' | 'added' | 'left_out'>;

/** A changed line, as what it shares with its other side and what it does not. */
export type LineParts = [same: string, different: string, sameAfter: string];

/** Whose baseline shows the change. It is said only where the suites' baselines do not all show the same. */
export function baselinesOf({ suites: named }: Pick<WireChange, 'suites'>, suites: readonly SuiteResult[]): string {
  const runs = new Set(suites.flatMap(({ baseline }) => baseline?.run ?? []));
  const isShared = runs.size <= 1 && suites.every(({ id, baseline }) => !baseline || named.includes(id));
  return isShared ? 'the baseline' : `the baseline of ${named.join(', ')}`;
}

/** A sentence for each cause. None quotes the prompt. */
export const causesIn = (explanation: Explanation | undefined): string[] =>
  (explanation?.causes ?? []).map(({ summary }) => `Cause: ${summary}.`);

export const tooLongToKeep = ({ left_out: lines }: Lines): string | undefined =>
  lines
    ? `${counted(lines, 'more changed line')} did not fit in the run’s record; siskin baseline export has the baseline’s whole text.`
    : undefined;

/** Where one line took another's place, as a tool's declaration does, the edit may be a word among thousands. */
export function partsOf({ removed, added }: Lines): { removed: LineParts[]; added: LineParts[] } {
  const [[old = ''], [fresh = '']] = [removed, added];
  const most = removed.length === 1 && added.length === 1 ? Math.min(old.length, fresh.length) : 0;
  let [start, end] = [0, 0];
  while (start < most && old[start] === fresh[start]) start += 1;
  while (start + end < most && old.at(-end - 1) === fresh.at(-end - 1)) end += 1;
  // Neither a word nor a character of two units is split.
  const isBreak = (character = ' '): boolean => /[\s",:{}[\]]/.test(character);
  while (start > 0 && !isBreak(old[start - 1])) start -= 1;
  while (end > 0 && !isBreak(old.at(-end))) end -= 1;
  const split = (line: string): LineParts => [
    line.slice(0, start),
    line.slice(start, line.length - end),
    line.slice(line.length - end),
  ];
  return { removed: removed.map(split), added: added.map(split) };
}

/** About `length` characters of a line, among which is the start of its edit. */
export function aroundEdit([same, different, sameAfter]: LineParts, length: number): string {
  const [lead, rest] = [Math.floor(length / 4), different + sameAfter];
  if (same.length + rest.length <= length) return same + rest;
  const text = (same.length > lead ? `…${same.slice(-lead)}` : same) + rest;
  return text.length > length ? `${text.slice(0, length)}…` : text;
}
