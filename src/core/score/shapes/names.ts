const AFFIXES = [/^(functions?|tools?|default_?api|call)[_-]/i, /([_-](tool|function|call|\d+)|commentary|json|s)$/i];

const bare = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
const partsOf = (name: string): string[] => name.split(/[^\p{L}\p{N}_-]+|__/u, 8).filter(Boolean);

/**
 * The tool that a name stands for, under a namespace, a leaked special token or another letter case. A longer name of
 * the model's own, such as `refund_status`, does not stand for `refund`.
 */
export function toolMeantBy(name: string, tools: readonly string[]): string | undefined {
  if (tools.includes(name)) return name;
  const parts = partsOf(name.slice(0, 256));
  const runs = parts.flatMap((_, from) => parts.slice(from).map((_, more) => parts.slice(from, from + more + 1)));
  const spellings = runs
    .map((run) => run.join('_'))
    .flatMap((run) => [run, ...AFFIXES.map((affix) => run.replace(affix, ''))])
    .map(bare);
  const longestFirst = tools.toSorted((a, b) => b.length - a.length);
  return (
    longestFirst.find((tool) => spellings.includes(bare(tool))) ??
    longestFirst.find((tool) => spellings.includes(bare(partsOf(tool).at(-1) ?? tool))) ??
    // Some clients join a server's name on with a plain underscore. A name of one word would fit too much.
    longestFirst.find((tool) => tool.includes('_') && name.endsWith(`_${tool}`))
  );
}
