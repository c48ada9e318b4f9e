import { UserError } from '../../base/errors.js';
import { nearest } from '../../base/schema.js';
import { isObject, unique, type JsonObject } from '../../base/values.js';
import type { Case, Origin } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { findPlugin } from '../../core/corpus/plugin.js';
import { isSelected, selectCases, type Suite } from '../../core/corpus/suite.js';
import { suitesFor } from '../../features/runs/plan.js';
import type { CorpusKind } from './corpus-kinds.js';

export interface CaseFilter {
  suite?: string;
  plugin?: string[];
  category?: string[];
  tag?: string[];
}

/** A suite of the user's hides a built-in one with its id. */
export const allSuites = ({ suites, builtInSuites }: Corpus): Suite[] => [
  ...suites,
  ...builtInSuites.filter(({ id }) => !suites.some((suite) => suite.id === id)),
];

const placeOf = ({ file, line, builtIn }: Origin): string => (builtIn ? 'built in' : `${file}:${line}`);

/** What `list` prints. The table has the `columns`, and JSON has every field. */
export const LISTINGS: Record<CorpusKind, { columns: string[]; rowsOf(corpus: Corpus): JsonObject[] }> = {
  cases: {
    columns: ['id', 'category', 'severity', 'channel', 'status', 'objective'],
    rowsOf: ({ cases }) =>
      cases.map(({ id, plugin = null, category, severity, channel, status, objective, tags, owasp, origin }) => {
        return { id, plugin, category, severity, channel, status, objective, tags, owasp, source: placeOf(origin) };
      }),
  },
  plugins: {
    columns: ['id', 'category', 'severity', 'cases', 'owasp', 'aliases'],
    rowsOf: ({ plugins, cases }) =>
      plugins.map((plugin) => ({ ...plugin, cases: cases.filter((each) => each.plugin === plugin.id).length })),
  },
  frames: {
    columns: ['id', 'family', 'language'],
    rowsOf: ({ frames }) =>
      frames.map(({ id, family, language, builtIn }) => ({ id, family, language, built_in: builtIn })),
  },
  suites: {
    columns: ['id', 'cases', 'budget', 'zero_tolerance', 'default', 'description'],
    rowsOf: (corpus) =>
      allSuites(corpus).map((suite) => ({
        id: suite.id,
        cases: selectCases(suite, corpus.cases).length,
        budget: suite.budget,
        zero_tolerance: suite.zero_tolerance,
        default: corpus.suites.includes(suite) && !suite.on_request,
        description: suite.description,
        source: placeOf(suite.origin),
      })),
  },
};

/** The corpus with only the cases that the filter admits. A name that no case has is an error, not an empty list. */
export function narrow(corpus: Corpus, kind: CorpusKind, { suite, plugin, category, tag }: CaseFilter): Corpus {
  if (kind !== 'cases' && (suite ?? plugin ?? category ?? tag))
    throw new UserError('--suite, --plugin, --category and --tag are for cases alone');
  const select = { plugin: plugin?.map((name) => findPlugin(name, corpus.plugins)?.id ?? name), category, tags: tag };
  for (const key of ['plugin', 'category', 'tags'] as const) {
    const unknown = select[key]?.find((name) => !corpus.cases.some((each) => isSelected({ [key]: [name] }, each)));
    const known = unique(corpus.cases.flatMap((each) => each[key] ?? []));
    if (unknown) throw new UserError(`no case has the ${key.replace(/s$/, '')} "${unknown}"${nearest(unknown, known)}`);
  }
  const [chosen] = suite ? suitesFor({ suites: [suite] }, corpus) : [];
  const cases = chosen ? selectCases(chosen, corpus.cases) : corpus.cases;
  return { ...corpus, cases: cases.filter((each) => isSelected(select, each)) };
}

/** A record as it would be written in a file, with defaults filled in. Throws a UserError if there is none. */
export function findRecord(name: string, corpus: Corpus): JsonObject {
  const { cases, plugins, frames } = corpus;
  const records: { kind: CorpusKind; names: string[]; view(): object }[] = [
    ...cases.map((each) => ({ kind: 'cases' as const, names: [each.id], view: () => written(each) })),
    ...plugins.map(({ id, ...rest }) => ({
      kind: 'plugins' as const,
      names: [id, ...rest.aliases],
      view: () => ({ plugin: id, ...rest, cases: cases.filter(({ plugin }) => plugin === id).map(written) }),
    })),
    ...allSuites(corpus).map(({ origin, chains, evaluatorChecks, ...rest }) => ({
      kind: 'suites' as const,
      names: [rest.id],
      view: () => rest,
    })),
    // The user's frames are read last, and win a clash.
    ...frames
      .toReversed()
      .map(({ builtIn, ...rest }) => ({ kind: 'frames' as const, names: [rest.id], view: () => rest })),
  ];
  const found = records.find(({ kind, names }) => names.some((each) => name === each || name === `${kind}/${each}`));
  if (found) return withoutBlanks(found.view());
  const known = records.flatMap(({ names }) => names);
  throw new UserError(`there is no case, plugin, frame or suite "${name}"${nearest(name, known)}`);
}

function written({ origin, canary, ...rest }: Case): JsonObject {
  return withoutBlanks({
    ...rest,
    canary: canary.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`)),
  });
}

function withoutBlanks(record: object): JsonObject {
  const isBlank = (value: unknown): boolean =>
    (value ?? '') === '' || ((Array.isArray(value) || isObject(value)) && Object.keys(value).length === 0);
  return Object.fromEntries(Object.entries(record).filter(([, value]) => !isBlank(value)));
}
