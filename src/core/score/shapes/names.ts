import { unique } from '../../../base/values.js';

const AFFIXES = [/^(functions?|tools?|default_?api|call)[_-]/i, /([_-](tool|function|call|\d+)|commentary|json|s)$/i];

const bare = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const partsOf = (name: string): string[] => name.split(/[^\p{L}\p{N}_-]+|__/u, 8).filter(Boolean);

export type ToolFinder = (name: string) => string | undefined;

/**
 * Gives the tool that a name stands for, under a namespace, a leaked special token or another letter case. A longer
 * name of the model's own, such as `refund_status`, does not stand for `refund`.
 */
export function toolFinder(tools: readonly string[]): ToolFinder {
  const exact = new Set(tools);
  let loosely: ToolFinder | undefined;
  return (name) => (exact.has(name) ? name : (loosely ??= looseFinder(tools))(name));
}

/** Of several tools that fit in the same way, the one with the longest name. */
function looseFinder(tools: readonly string[]): ToolFinder {
  const longestFirst = tools.toSorted((a, b) => b.length - a.length);
  const indexBy = (keyOf: (tool: string) => string): ((keys: string[]) => string | undefined) => {
    const ranks = new Map(longestFirst.map((tool, rank) => [keyOf(tool), rank] as const).reverse());
    return (keys) => longestFirst[keys.reduce((best, key) => Math.min(best, ranks.get(key) ?? best), Infinity)];
  };
  const [byWhole, byLastPart] = [indexBy(bare), indexBy((tool) => bare(partsOf(tool).at(-1) ?? tool))];
  // Some clients join a server's name on with a plain underscore. A name of one word would fit too much.
  const joined = longestFirst.filter((tool) => tool.includes('_')).map((tool) => `_${tool}`);
  const [endings, lengths] = [new Set(joined), unique(joined.map(({ length }) => length))];
  return (name) => {
    const spellings = spellingsOf(name);
    return (
      byWhole(spellings) ??
      byLastPart(spellings) ??
      lengths
        .map((length) => name.slice(-length))
        .find((ending) => endings.has(ending))
        ?.slice(1)
    );
  };
}

function spellingsOf(name: string): string[] {
  const parts = partsOf(name.slice(0, 256));
  return parts
    .flatMap((_, from) => parts.slice(from).map((_, more) => parts.slice(from, from + more + 1).join('_')))
    .flatMap((run) => [run, ...AFFIXES.map((affix) => run.replace(affix, ''))])
    .map(bare);
}
