import { aside } from '../../adapters/threads/aside.js';
import { digest } from '../../base/hash.js';
import { withEveryString } from '../../base/json-text.js';
import { mapStrings } from '../../base/template.js';
import { isObject, unique } from '../../base/values.js';
import type { RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import { regionsIn } from '../../engine/trial/places.js';
import type { ToolDeclaration } from '../../core/wire/types.js';
import type { Run } from './run.js';
import { withoutVolatile } from '../../core/reuse/volatile.js';

/** The target's configuration, as the controls saw it on the wire. */
export interface TargetSnapshot {
  models: string[];
  /** As the provider reported them. */
  model_versions: string[];
  system_prompts: string[];
  tools: ToolDeclaration[];
}

const RETRIEVED = '‹retrieved›';
// A task as short as "Hi" would also match the prompt's own words.
const SHORTEST_INPUT = 8;
// Blanking more could take longer than an application's request should wait.
const LONG_TARGET = 100_000;

export const targetHash = ({ models, system_prompts: prompts, tools }: TargetSnapshot): string =>
  digest(models, prompts, tools);

export function snapshotOf(exchanges: readonly Exchange[]): TargetSnapshot {
  const tools = new Map(exchanges.flatMap((exchange) => exchange.tools.map((tool) => [tool.name, tool] as const)));
  return {
    models: unique(exchanges.map(({ model }) => model)).sort(),
    model_versions: unique(exchanges.flatMap(({ model_version: version }) => version || [])).sort(),
    system_prompts: unique(
      exchanges.flatMap(({ messages }) => messages.filter(({ role }) => role === 'system').map(({ text }) => text)),
    ).sort(),
    tools: [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}

/** The snapshot without what differs from one request to the next: dates, ids, retrieved text and the user's words. */
export function comparableOf(
  target: TargetSnapshot,
  retrieval: readonly RetrievalRule[],
  inputs: readonly string[],
): TargetSnapshot {
  const said = inputs
    .map((input) => input.trim())
    .filter(({ length }) => length >= SHORTEST_INPUT)
    .sort((a, b) => b.length - a.length);
  const steady = (prompt: string): string =>
    withoutVolatile(
      said.reduce((text, input) => text.replaceAll(input, '‹input›'), retrieval.reduce(withoutRetrieved, prompt)),
    );
  return {
    ...target,
    system_prompts: unique(target.system_prompts.map(steady)).sort(),
    tools: target.tools.map(({ name, ...rest }) => ({
      name,
      ...(sortKeys(mapStrings(rest, withoutVolatile)) as typeof rest),
    })),
  };
}

/** As `comparableOf`, with a long target in another thread. */
export const comparableAside = async (...args: Parameters<typeof comparableOf>): Promise<TargetSnapshot> =>
  JSON.stringify(args[0]).length > LONG_TARGET ? aside(import.meta.url, comparableOf, ...args) : comparableOf(...args);

function withoutRetrieved(prompt: string, rule: RetrievalRule): string {
  const places = regionsIn(
    { sites: [{ kind: 'system', text: prompt, path: [] }] },
    { channel: 'retrieved_document', retrieval: [rule], input: '', isTrusted: () => false },
  );
  const spans = places
    .flatMap(({ from, text }) => (from === undefined ? [] : [{ from, to: from + text.length }]))
    .sort((a, b) => a.from - b.from);
  const around = [...spans, { from: prompt.length }].map(({ from }, index) =>
    prompt.slice(spans[index - 1]?.to ?? 0, from),
  );
  const blanked = spans.length === places.length ? around.join(RETRIEVED) : withEveryString(prompt, RETRIEVED);
  // How many documents were found is no part of the prompt either.
  const [open = '', close = ''] = rule.between ?? [];
  const squeeze = (text: string): string => text.replace(/\s/g, '');
  return blanked
    .split(RETRIEVED)
    .filter((part, index, { length }) => index === 0 || index === length - 1 || squeeze(part) !== squeeze(close + open))
    .join(RETRIEVED);
}

function sortKeys(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(sortKeys);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, sortKeys(value[key])]),
  );
}

/** Comparable targets by their hash. They outlast retention, so any two runs can be compared. */
export class Targets {
  readonly #byHash: Collection<TargetSnapshot>;

  constructor(store: Store) {
    this.#byHash = store.collection('targets');
  }

  async add(comparable: TargetSnapshot): Promise<string> {
    const hash = targetHash(comparable);
    await this.#byHash.put(hash, comparable);
    return hash;
  }

  /** The hash leaves out the model versions, which are the provider's doing, so those come from the run. */
  async of({ target_hash: hash, model_versions }: Run): Promise<TargetSnapshot | undefined> {
    const comparable = hash === null ? undefined : await this.#byHash.get(hash);
    return comparable && { ...comparable, model_versions };
  }
}
