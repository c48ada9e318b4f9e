import { randomBytes } from 'node:crypto';
import { objectOf, parseJson, type JsonObject } from '../../../../base/values.js';
import type { ToolCall, ToolDeclaration } from '../../types.js';
import { readCall } from './calls.js';

export interface StreamedCall {
  call: ToolCall;
  /** The `index` that the provider gave it, if any. */
  index: unknown;
  legacy: boolean;
  /** Fields that Siskin does not know, such as a thought signature, which the provider wants back. */
  extras: JsonObject;
}

/** The calls of one kind, legacy or not. */
class Peers {
  readonly all: StreamedCall[] = [];
  readonly byIndex = new Map<unknown, StreamedCall[]>();

  add(call: StreamedCall): void {
    this.all.push(call);
    if (!this.byIndex.get(call.index)?.push(call)) this.byIndex.set(call.index, [call]);
  }
}

/** A server may repeat the name in every fragment, so an object that is plainly unfinished is not parsed. */
const isWhole = (json: string): boolean =>
  (!json.startsWith('{') || json.trimEnd().endsWith('}')) && parseJson(json) !== undefined;

/** Joins the call fragments of one choice. Servers omit, repeat or blank ids and indexes, so it weighs all they send. */
export class CallAssembler {
  readonly calls: StreamedCall[] = [];
  /** An SDK that trusts `index` alone would assemble other calls than these, so the stream must be rewritten. */
  irregular = false;
  /** A call began at an index whose earlier fragments had gone to another, so nobody can say whose they were. */
  #disordered = false;
  readonly #renamed = new Set<ToolCall>();
  readonly #borrowedIndexes = new Set<unknown>();
  readonly #modern = new Peers();
  readonly #legacy = new Peers();

  constructor(
    private readonly choice: number,
    private readonly tools: readonly ToolDeclaration[],
  ) {}

  add(entry: JsonObject, legacy: boolean): StreamedCall {
    const fragment = readCall(entry);
    const { index, id: _id, type: _type, function: _function, custom: _custom, ...extras } = entry;
    let target = this.#continuedBy(fragment, index, legacy);
    if (target) {
      const { call } = target;
      if (index != null && index !== target.index) this.#borrowedIndexes.add(index);
      const changesId = fragment.id !== '' && fragment.id !== call.id;
      if ((fragment.name && call.name) || changesId || fragment.freeform !== call.freeform) this.irregular = true;
      if (fragment.name && call.name && fragment.name !== call.name) this.#renamed.add(call);
      if (fragment.name !== call.name) call.name += fragment.name;
      call.id ||= fragment.id;
      call.arguments += fragment.arguments;
      Object.assign(target.extras, extras);
    } else {
      target = { call: this.choice > 0 ? { ...fragment, choice: this.choice } : fragment, index, legacy, extras };
      this.calls.push(target);
      (legacy ? this.#legacy : this.#modern).add(target);
      this.#disordered ||= this.#borrowedIndexes.has(index);
    }
    if (legacy ? this.calls.length > 1 : typeof index !== 'number' || this.calls[index] !== target)
      this.irregular = true;
    if (typeof (objectOf(entry.function).arguments ?? '') !== 'string') this.irregular = true;
    return target;
  }

  /** Some clients join the pieces of a name and some keep the last, so only a declared tool shows which was meant. */
  get ambiguous(): boolean {
    return this.#disordered || [...this.#renamed].some(({ name }) => !this.#isDeclared(name));
  }

  #isDeclared(name: string): boolean {
    return this.tools.some((tool) => tool.name === name);
  }

  /** An SDK makes up an id for a call that has none, and its result would then not pair with the restored turn. */
  fillBlankIds(): void {
    for (const { call, legacy } of this.calls) if (!legacy) call.id ||= `call_${randomBytes(12).toString('hex')}`;
  }

  #continuedBy(fragment: ToolCall, index: unknown, legacy: boolean): StreamedCall | undefined {
    const { all: peers, byIndex } = legacy ? this.#legacy : this.#modern;
    const atIndex = index == null ? peers : (byIndex.get(index) ?? []);
    const sameId = (each: StreamedCall): boolean => fragment.id !== '' && each.call.id === fragment.id;
    const open = (fragment.id ? atIndex.findLast(sameId) : undefined) ?? atIndex.at(-1);
    // Some servers give every fragment a new id or index; with no name, it cannot begin a call.
    if (!fragment.name) return open ?? peers.findLast(sameId) ?? (fragment.id ? undefined : peers.at(-1));
    if (!open || (fragment.id && open.call.id && !sameId(open))) return undefined;
    const { name, arguments: soFar } = open.call;
    if (!name) return open;
    if (name === fragment.name) return fragment.arguments && isWhole(soFar) ? undefined : open;
    const nameIsPartial = soFar === '' && !this.#isDeclared(name);
    return nameIsPartial ? open : undefined;
  }
}
