import { isAlias, isCollection, isNode, isPair, isScalar, type Document, type Node } from 'yaml';

/** What aliases may add to a file. A few nested ones could otherwise stand for gigabytes. */
const MAX_ADDED_VALUES = 500_000;
const MAX_ADDED_MIB = 16;

export class AliasError extends Error {
  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

interface Size {
  values: number;
  characters: number;
}

/**
 * Puts each alias's node in its place, in one pass. The library's own limit counts the uses of an anchor, which refuses
 * a long honest list and admits a few copies of a huge value; it also searches the document again for each alias.
 */
export function inlineAliases(documents: readonly Document[]): void {
  const total: Size = { values: 0, characters: 0 };
  const added: Size = { values: 0, characters: 0 };
  /** An anchor has no size until its node has ended. */
  const anchors = new Map<string, { node: Node; size?: Size }>();

  function inline<T>(node: T): T | Node {
    if (isPair(node)) Object.assign(node, { key: inline(node.key), value: inline(node.value) });
    if (!isNode(node)) return node;
    if (isAlias(node)) return targetOf(node.source, node.range?.[0] ?? 0);
    const before = { ...total };
    const anchor: { node: Node; size?: Size } = { node };
    if (node.anchor) anchors.set(node.anchor, anchor);
    total.values += 1;
    if (isScalar(node)) total.characters += node.source?.length ?? 0;
    if (isCollection(node)) node.items = node.items.map(inline);
    anchor.size = { values: total.values - before.values, characters: total.characters - before.characters };
    return node;
  }

  function targetOf(name: string, offset: number): Node {
    const { node, size } = anchors.get(name) ?? {};
    if (!node)
      throw new AliasError(`*${name} has no anchor before it; put quotes around text that starts with *`, offset);
    if (!size) throw new AliasError(`*${name} stands inside the value that it names`, offset);
    for (const sum of [total, added]) {
      sum.values += size.values;
      sum.characters += size.characters;
    }
    if (added.values > MAX_ADDED_VALUES || added.characters > MAX_ADDED_MIB * 2 ** 20)
      throw new AliasError(
        `aliases may add at most ${MAX_ADDED_VALUES} values and ${MAX_ADDED_MIB} MiB to a file`,
        offset,
      );
    return node;
  }

  for (const document of documents) {
    anchors.clear();
    document.contents = inline(document.contents);
  }
}
