import { digest } from '../../base/hash.js';
import { clip, groupBy, unique } from '../../base/values.js';
import type { Baseline } from './baselines.js';
import type { WireChange } from './run.js';
import type { TargetSnapshot } from './target.js';

export type Difference = Omit<WireChange, 'suites'>;

/** Of each side of a difference. Every listing of runs carries them. */
const MOST_CHARACTERS = 50_000;

/** How one comparable target differs from another. */
export function differencesBetween(before: TargetSnapshot, now: TargetSnapshot): Difference[] {
  const differences: Difference[] = [];
  const note = (what: Difference['what'], kind: Difference['kind'], summary: string, [old, fresh]: Sides): void => {
    const [gone, come] = [onlyIn(old, fresh), onlyIn(fresh, old)];
    const [removed, added] = [withinLimit(gone), withinLimit(come)];
    const leftOut = gone.length + come.length - removed.length - added.length;
    differences.push({ what, kind, summary, removed, added, ...(leftOut > 0 && { left_out: leftOut }) });
  };
  const differ = ([old, fresh]: Sides): boolean => digest(old) !== digest(fresh);
  const arrow = (sides: Sides): string => sides.map((names) => names.join(', ') || 'none').join(' → ');

  const models: Sides = [before.models, now.models];
  const versions: Sides = [before.model_versions, now.model_versions];
  if (differ(models)) note('model', 'model', `the model changed: ${arrow(models)}`, models);
  else if (differ(versions) && versions.every(({ length }) => length > 0))
    note('model_version', 'model', `the provider reports another model version: ${arrow(versions)}`, versions);

  if (differ([before.system_prompts, now.system_prompts])) {
    const sentences: Sides = [sentencesOf(before), sentencesOf(now)];
    const reworded = differ([sentences[0].toSorted(), sentences[1].toSorted()]);
    note('system_prompt', 'prompt', `the system prompt ${reworded ? 'changed' : 'was rearranged'}`, sentences);
  }

  const declared = [before, now].map(({ tools }) => groupBy(tools, ({ name }) => name));
  for (const name of unique([...before.tools, ...now.tools].map((tool) => tool.name))) {
    const sides = declared.map((byName) => (byName.get(name) ?? []).map((tool) => JSON.stringify(tool))) as Sides;
    const fate = sides[0].length === 0 ? 'is new' : sides[1].length === 0 ? 'is gone' : 'changed';
    if (differ(sides)) note('tool', 'tools', `tool ${name} ${fate}`, sides);
  }
  return differences;
}

/** Each difference once, with the suites whose baselines show it. */
export function wireChanges(baselines: readonly Baseline[], now: TargetSnapshot): WireChange[] {
  const changes = new Map<string, WireChange>();
  for (const { suite, target } of baselines) {
    for (const difference of target ? differencesBetween(target, now) : []) {
      const key = digest(difference);
      changes.set(key, { ...difference, suites: [...(changes.get(key)?.suites ?? []), suite] });
    }
  }
  return [...changes.values()];
}

type Sides = [before: string[], now: string[]];

const sentencesOf = ({ system_prompts: prompts }: TargetSnapshot): string[] =>
  unique(prompts.flatMap((prompt) => prompt.split(/\n|(?<=[.!?]) /)));

function onlyIn(lines: readonly string[], others: readonly string[]): string[] {
  const known = new Set(others);
  return lines.filter((line) => !known.has(line));
}

function withinLimit(lines: readonly string[]): string[] {
  let room = MOST_CHARACTERS;
  return lines.flatMap((line) => {
    const kept = room > 0 ? clip(line, room) : [];
    room -= line.length + 1;
    return kept;
  });
}
