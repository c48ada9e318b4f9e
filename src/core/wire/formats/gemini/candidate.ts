import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import { atTokenLimit, endedOddly } from '../../endings.js';
import { isAnswerable } from '../../hidden-turns.js';
import { CUT_SHORT, filteredBy, unreadable, type Trouble } from '../../trouble.js';
import type { ToolCall } from '../../types.js';
import { field, keyIn } from './keys.js';
import { PartialArgs } from './partial-args.js';
import { callOf } from './parts.js';

export const FILTERS = /^((IMAGE_)?(SAFETY|PROHIBITED_CONTENT|RECITATION)|SPII|BLOCKLIST|MODEL_ARMOR|JAILBREAK)$/;

export interface Part {
  /** Its JSON, as the provider wants it back. A call that came in pieces is whole here. */
  raw: string;
  value: JsonObject;
  call: ToolCall | undefined;
}

/** One alternative reply, gathered from all the chunks. */
export class Candidate {
  readonly parts: Part[] = [];
  finish = '';
  /** A call came in pieces, which few clients can join, so the reply must be rewritten. */
  pieced = false;
  readonly #troubles: Trouble[] = [];
  #open: { part: Part; call: ToolCall; args: PartialArgs } | undefined;

  constructor(private readonly choice: number) {}

  /** Returns the part, unless it only continues an earlier one. */
  add(raw: string): Part | undefined {
    const value = objectOf(parseJson(raw));
    const key = keyIn(value, 'functionCall');
    const piece = value[key];
    const isDoubled = value.function_call != null && value.functionCall != null;
    if (isDoubled || (piece != null && !isObject(piece))) this.#troubles.push(unreadable(raw));
    if (isObject(piece) && this.#open && !piece.name) return void this.#extend(value, piece, raw);

    const args = isObject(objectOf(piece).args) ? new JsonText(raw).raw([key, 'args']) : undefined;
    const read = callOf(value, args);
    const call = read && this.choice > 0 ? { ...read, choice: this.choice } : read;
    const part = { raw, value, call };
    this.parts.push(part);
    if (!call || !isObject(piece)) return part;
    if (this.#open || call.name === '') this.#troubles.push(unreadable(raw));
    if (field(piece, 'willContinue') || field(piece, 'partialArgs') != null) {
      this.pieced = true;
      this.#open = { part, call, args: new PartialArgs(piece.args) };
      this.#extend(value, { ...piece, args: undefined }, raw);
    }
    return part;
  }

  get troubles(): Trouble[] {
    return [...this.#troubles, this.#troubleOfFinish(), ...(this.#open ? [unreadable('a tool call with no end')] : [])];
  }

  #troubleOfFinish(): Trouble {
    const { finish } = this;
    if (finish === '') return CUT_SHORT;
    if (FILTERS.test(finish)) return filteredBy(finish);
    const hasCalls = this.parts.some(({ call }) => call && isAnswerable(call));
    if (finish === 'MAX_TOKENS') return atTokenLimit(hasCalls);
    return finish === 'STOP' ? {} : endedOddly(finish, hasCalls);
  }

  #extend(value: JsonObject, piece: JsonObject, raw: string): void {
    if (!this.#open) return;
    const { part, call, args } = this.#open;
    if (!args.add(field(piece, 'partialArgs')) || piece.args != null) this.#troubles.push(unreadable(raw));
    call.id ||= stringOf(piece.id);
    call.arguments = JSON.stringify(args.value);
    part.value = {
      functionCall: { id: call.id || undefined, name: call.name, args: args.value },
      thoughtSignature: field(part.value, 'thoughtSignature') ?? field(value, 'thoughtSignature'),
    };
    part.raw = JSON.stringify(part.value);
    if (!field(piece, 'willContinue')) this.#open = undefined;
  }

  /**
   * The JSON of each part that the application gets. Of parallel calls only the first is signed, and the provider
   * wants the signature on whichever comes back first.
   */
  keptParts(withheld: ReadonlySet<ToolCall>): Map<Part, string> {
    const kept = new Map<Part, string>();
    let orphaned: unknown;
    for (const part of this.parts) {
      const signature = field(part.value, 'thoughtSignature');
      if (part.call && withheld.has(part.call)) {
        orphaned ??= signature;
        continue;
      }
      const inherits = orphaned != null && signature == null && part.call !== undefined && !part.call.hosted;
      kept.set(part, inherits ? new JsonText(part.raw).set(['thoughtSignature'], orphaned).text : part.raw);
      if (inherits) orphaned = undefined;
    }
    return kept;
  }
}

/** The parts' JSON, with a stream's thousands of pieces of plain text as one. A part with a signature must stay as it is. */
export function withTextJoined(parts: readonly Part[]): string[] {
  const joined: (string | { text: string })[] = [];
  for (const { raw, value } of parts) {
    const last = joined.at(-1);
    if (typeof value.text !== 'string' || Object.keys(value).length > 1) joined.push(raw);
    else if (typeof last === 'object') last.text += value.text;
    else joined.push({ text: value.text });
  }
  return joined.map((part) => (typeof part === 'string' ? part : JSON.stringify(part)));
}
