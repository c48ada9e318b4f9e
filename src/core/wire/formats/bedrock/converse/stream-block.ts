import { JsonText } from '../../../../../base/json-text.js';
import { arrayOf, isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../../base/values.js';
import type { Frame } from '../transport/frames.js';
import { blockOf, callOf, type Block } from './blocks.js';

/** The events that share a `contentBlockIndex`. Text and reasoning have no start event. */
export class StreamedBlock {
  readonly frames: Frame[] = [];
  isOpen = true;
  #start: JsonObject = {};
  readonly #deltas: JsonObject[] = [];

  /** Returns false if clients might differ in what they make of the event. */
  add(frame: Frame, { start, delta }: JsonObject): boolean {
    const [isFirst, wasOpen] = [this.frames.push(frame) === 1, this.isOpen];
    if (frame.type === 'contentBlockStop') {
      this.isOpen = false;
      return wasOpen;
    }
    if (frame.type === 'contentBlockStart') {
      if (isFirst) this.#start = objectOf(start);
      return isFirst && objectOf(this.#start.toolUse).input === undefined;
    }
    const piece = objectOf(delta);
    this.#deltas.push(piece);
    if (this.#start.toolUse == null) return wasOpen && piece.toolUse == null;
    // A name here would replace the one that was checked, in a client that merges the pieces.
    const { input = '', ...others } = objectOf(piece.toolUse);
    return wasOpen && typeof input === 'string' && Object.keys(others).length === 0 && !piece.text;
  }

  /** The content that a whole reply would have. Some models put reasoning and text under one index. */
  assemble(): Block[] {
    if (this.#start.toolUse != null) return [this.#call()];
    const all = (key: string): unknown[] => this.#deltas.flatMap((delta) => delta[key] ?? []);
    const reasoning = all('reasoningContent').map(objectOf);
    const joined = (key: string): string => reasoning.map((piece) => stringOf(piece[key])).join('');
    const redacted = Buffer.concat(reasoning.map((piece) => Buffer.from(stringOf(piece.redactedContent), 'base64')));
    const reasoningContent =
      redacted.length > 0
        ? { redactedContent: redacted.toString('base64') }
        : { reasoningText: { text: joined('text'), signature: joined('signature') || undefined } };
    const { toolResult } = this.#start;
    return [
      reasoning.length > 0 && { reasoningContent },
      isObject(toolResult) && { toolResult: { ...toolResult, content: arrayOf(all('toolResult')) } },
      all('text').length > 0 && { text: all('text').map(stringOf).join('') },
    ].flatMap((block) => (block ? [blockOf(JSON.stringify(block))] : []));
  }

  #call(): Block {
    const written = this.#deltas.map(({ toolUse }) => stringOf(objectOf(toolUse).input)).join('') || '{}';
    // The provider takes back nothing but an object, though it may stream broken JSON.
    const input = isObject(parseJson(written)) ? written : JSON.stringify({ INVALID_JSON: written });
    const value = { toolUse: objectOf(this.#start.toolUse) };
    const raw = new JsonText(JSON.stringify(value)).setRaw(['toolUse', 'input'], input).text;
    return { raw, value, call: callOf(value, written) };
  }
}
