import { posix } from 'node:path';
import picomatch from 'picomatch';
import { clip } from '../../base/values.js';
import type { Config } from '../../adapters/config/schema.js';
import { CHANGE_KINDS, type ChangeKind, type Suite } from '../../core/corpus/suite.js';
import type { Changes, RunRequest, WireChange } from './run.js';

export interface Selection {
  changes: Changes;
  /** The suites that nothing in the change selects. */
  untouched: Set<string>;
}

/** Narrows `suites` to those that a change selects. Every doubt selects them all, so the selection is never empty. */
export function selectSuites(
  { changed, suites: named, tier }: Pick<RunRequest, 'changed' | 'suites' | 'tier'>,
  triggers: Config['triggers'],
  suites: readonly Suite[],
  wire: WireChange[],
): Selection {
  const { kinds: fromPaths, unmapped } = classifyPaths(changed ?? [], triggers);
  const kinds = CHANGE_KINDS.filter((kind) => fromPaths.has(kind) || wire.some((change) => change.kind === kind));
  const all = (everything: string | null): Selection => ({
    changes: { kinds, everything, wire },
    untouched: new Set(),
  });
  if (!changed) return all(null);
  if (named) return all('the request names its suites');
  if (tier === 'nightly') return all('it is a nightly run');
  if (changed.length === 0) return all('no changed path was given');
  if (unmapped !== undefined) return all(`triggers does not map ${JSON.stringify(clip(unmapped))}`);
  if (kinds.includes('model')) return all('the model changed');
  const untouched = suites.filter((suite) => !kinds.some((kind) => suite.triggers?.includes(kind) ?? true));
  if (untouched.length === suites.length) return all('the change selects no suite');
  return { changes: { kinds, everything: null, wire }, untouched: new Set(untouched.map(({ id }) => id)) };
}

function classifyPaths(
  paths: readonly string[],
  triggers: Config['triggers'],
): { kinds: Set<ChangeKind>; unmapped: string | undefined } {
  const rules = Object.entries(triggers).map(([glob, kinds]) => ({
    // As in .gitignore, `/prompts/` is that folder at the top of the repository, with all that is in it.
    matches: picomatch(glob.replace(/^\//, '').replace(/\/$/, '/**') || '**', { dot: true }),
    kinds,
  }));
  const kinds = new Set<ChangeKind>();
  let unmapped: string | undefined;
  for (const path of paths) {
    const clean = posix.normalize(path.replaceAll('\\', '/'));
    const matching = rules.filter(({ matches }) => matches(clean));
    if (matching.length === 0) unmapped ??= path;
    for (const kind of matching.flatMap((rule) => rule.kinds)) kinds.add(kind);
  }
  return { kinds, unmapped };
}
