import { JsonText } from '../../../../base/json-text.js';
import { arrayOf, isObject, parseJson, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import { blockOf, type Block } from './blocks.js';

/** One content block, from its start event and its deltas. */
export class StreamedBlock {
  open = true;
  isIncomplete = false;
  readonly #start: Block;
  readonly #grown: JsonObject = {};
  #input = '';

  constructor(raw: string) {
    this.#start = blockOf(raw);
  }

  /** Returns false if clients might differ in what they make of the delta. */
  add({ type, partial_json: json, citation, ...fields }: JsonObject): boolean {
    const sofar = (key: string): unknown => this.#grown[key] ?? this.#start.value[key];
    if (type === 'input_json_delta' || json !== undefined) {
      this.#input += stringOf(json);
      const beginsEmpty = ['', '{}'].includes(textOf(this.#start.value.input ?? ''));
      return type === 'input_json_delta' && typeof json === 'string' && this.#start.call !== undefined && beginsEmpty;
    }
    if (this.#start.call) return false;
    if (citation !== undefined) this.#grown.citations = [...arrayOf(sofar('citations')), citation];
    for (const [key, value] of Object.entries(fields)) {
      if (key === '__proto__') continue;
      this.#grown[key] = key === 'text' || key === 'thinking' ? stringOf(sofar(key)) + stringOf(value) : value;
    }
    return true;
  }

  assemble(): Block {
    return { ...this.#joined(), isIncomplete: this.isIncomplete };
  }

  #joined(): Block {
    const { raw, value, call } = this.#start;
    if (!call)
      return Object.keys(this.#grown).length > 0 ? blockOf(JSON.stringify({ ...value, ...this.#grown })) : this.#start;
    if (this.#input === '') return this.#start;
    // The provider takes back nothing but an object, though it may stream broken JSON.
    const input = isObject(parseJson(this.#input)) ? this.#input : JSON.stringify({ INVALID_JSON: this.#input });
    return { raw: new JsonText(raw).setRaw(['input'], input).text, value, call: { ...call, arguments: this.#input } };
  }
}
