import { JsonText } from '../../../../base/json-text.js';
import { isObject, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import { isAnswerable } from '../../hidden-turns.js';
import type { ToolCall, ToolDeclaration } from '../../types.js';
import { outputItem, type OutputItem } from './output.js';

// The calls whose arguments Siskin follows delta by delta, and the events that carry them.
const SPELLED_OUT = new Map<unknown, string>([
  ['function_call', 'function_call_arguments'],
  ['custom_tool_call', 'custom_tool_call_input'],
]);

export const ARGUMENT_EVENT = /^response\.(function_call_arguments|custom_tool_call_input)\./;

export const actingCall = ({ call }: OutputItem): ToolCall | undefined =>
  call && isAnswerable(call) ? call : undefined;

/**
 * The events of one `output_index`. A stream spells a call out up to four times, and clients differ in which they
 * believe, so all must agree.
 */
export class StreamedItem {
  readonly #versions: OutputItem[] = [];
  readonly #spellings: string[] = [];
  #deltas: string | undefined;
  #done = false;
  #orderly = true;

  constructor(private readonly tools: readonly ToolDeclaration[]) {}

  add(event: JsonObject, data: string): void {
    const type = stringOf(event.type);
    if (isObject(event.item)) {
      this.#versions.push(outputItem(new JsonText(data).raw(['item']) ?? '', this.tools));
      if (this.#done) this.#orderly = false;
      this.#done = type === 'response.output_item.done';
    } else if (ARGUMENT_EVENT.test(type)) {
      if (this.#done || !this.#owns(event)) this.#orderly = false;
      if (type.endsWith('.delta')) this.#deltas = (this.#deltas ?? '') + textOf(event.delta);
      else this.#spellings.push(textOf(event.arguments ?? event.input));
    }
  }

  /** Whether every client would apply an argument event to this item, whichever of its fields it goes by. */
  #owns({ type, name, item_id: itemId, delta }: JsonObject): boolean {
    const begun = this.#versions[0]?.value;
    return (
      begun !== undefined &&
      ARGUMENT_EVENT.exec(stringOf(type))?.[1] === SPELLED_OUT.get(begun.type) &&
      (name ?? begun.name) === begun.name &&
      (!itemId || !begun.id || itemId === begun.id || itemId === begun.call_id) &&
      typeof (delta ?? '') === 'string'
    );
  }

  /** The item as it ended, or as far as it got. */
  get item(): OutputItem | undefined {
    const last = this.#versions.at(-1);
    if (!last?.call || this.#done) return last;
    return { ...last, call: { ...last.call, arguments: last.call.arguments + (this.#deltas ?? '') } };
  }

  /** A built-in call streams its parts in events that Siskin does not read, so those are not sent on. */
  get isOpaqueCall(): boolean {
    const { item } = this;
    return item !== undefined && actingCall(item) !== undefined && !SPELLED_OUT.has(item.value.type);
  }

  get agrees(): boolean {
    const { item } = this;
    const call = item && actingCall(item);
    if (!call) return !this.#versions.some(actingCall) && this.#deltas === undefined && this.#spellings.length === 0;
    const isSameTool = ({ value, call: own }: OutputItem): boolean =>
      value.type === item.value.type && own?.name === call.name;
    if (!this.#orderly || !this.#versions.every(isSameTool)) return false;
    if (this.isOpaqueCall || !this.#done) return this.#spellings.every((each) => each === call.arguments);
    const begun = this.#versions.slice(0, -1).map((version) => version.call?.arguments ?? '');
    const spellings = [...begun, this.#deltas ?? ''].filter((each) => each !== '');
    return spellings.length < 2 && [...spellings, ...this.#spellings].every((each) => each === call.arguments);
  }
}
