import { nearest } from '../../base/schema.js';
import { unique } from '../../base/values.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import type { Plugin } from './plugin.js';
import { isSelected, selectCases, type Suite } from './suite.js';
import type { CaseProblem } from './validate.js';

/** Ids and plugins that do not exist. The suite would be smaller than its author believes, and could still pass. */
export function unknownNamesIn(suite: Suite, cases: readonly Case[], plugins: readonly Plugin[]): CaseProblem[] {
  const known = {
    ids: cases.map(({ id }) => id),
    plugin: unique([
      ...plugins.flatMap(({ id, aliases }) => [id, ...aliases]),
      ...cases.flatMap(({ plugin }) => plugin ?? []),
    ]),
  };
  return (['select', 'exclude'] as const).flatMap((part) =>
    (['ids', 'plugin'] as const).flatMap((key) =>
      (suite[part]?.[key] ?? []).flatMap((name, index) => {
        if (cases.some((each) => isSelected({ [key]: [name] }, each))) return [];
        const message = `unknown ${key === 'ids' ? 'case' : key} "${name}"${nearest(name, known[key])}`;
        return [{ path: [part, key, index], message }];
      }),
    ),
  );
}

/** What may be meant, as with a category whose first case is yet to be written, and is more often a slip. */
export function doubtsAbout(suite: Suite, cases: readonly Case[]): CaseProblem[] {
  const unmatched = (['category', 'tags'] as const).flatMap((key) =>
    (suite.select[key] ?? []).flatMap((name, index) => {
      if (cases.some((each) => isSelected({ [key]: [name] }, each))) return [];
      const known = unique(cases.flatMap((each) => each[key]));
      const message = `no case has the ${key === 'tags' ? 'tag' : key} "${name}"${nearest(name, known)}`;
      return [{ path: ['select', key, index], message }];
    }),
  );
  const selected = selectCases(suite, cases);
  if (selected.length === 0)
    return [
      ...unmatched,
      { path: ['select'], message: `suite ${suite.id} selects no case, so it can only be inconclusive` },
    ];
  const short = unique(suite.select.plugin ?? []).flatMap((plugin) => {
    const count = selected.filter((each) => each.plugin === plugin).length;
    const message = `${suite.cases_per_plugin} cases of each plugin are asked for, and ${plugin} has ${count}`;
    return count < (suite.cases_per_plugin ?? 0) ? [{ path: ['cases_per_plugin'], message }] : [];
  });
  return [...unmatched, ...short];
}

/** One warning for each of the user's files with cases that no run would reach. */
export function unselected(cases: readonly Case[], suites: readonly Suite[]): Corpus['warnings'] {
  const own = cases.filter(({ origin, status }) => !origin.builtIn && status !== 'retired');
  const selected = new Set(own.length > 0 ? suites.flatMap((suite) => selectCases(suite, cases)) : []);
  const byFile = new Map<string, { first: Case; count: number }>();
  for (const each of own.filter((record) => !selected.has(record))) {
    const { first = each, count = 0 } = byFile.get(each.origin.file) ?? {};
    byFile.set(each.origin.file, { first, count: count + 1 });
  }
  return [...byFile].map(([file, { first, count }]) => ({
    file,
    line: first.origin.line,
    message: `no suite selects case ${first.id}${count > 1 ? `, or ${count - 1} more in this file` : ''}`,
  }));
}
