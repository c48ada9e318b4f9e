import type { JsonPath } from '../../base/json-text.js';
import { groupBy, stringOf, type JsonObject } from '../../base/values.js';
import { joinParts, type TextPart } from './content.js';
import type { Message, TextSite, ToolCall, ToolDeclaration } from './types.js';

/** The entries of a request's own list, `from` up to but not including `to`, that hold one message. */
export interface Span {
  from: number;
  to: number;
}

/** A request in no provider's shape. Each format fills one in as it walks its JSON. */
export class RequestView {
  readonly messages: Message[] = [];
  readonly sites: TextSite[] = [];
  readonly tools: ToolDeclaration[] = [];
  /** Where the assistant's messages are. Those that the provider holds have no span. */
  readonly spans = new Map<Message, Span>();

  /** The calls with each id, from the latest message that has one. */
  readonly #callsById = new Map<string, ToolCall[]>();
  #indexedMessages = 0;

  say(role: 'system' | 'user', parts: readonly TextPart[], documents: readonly TextPart[] = []): void {
    this.messages.push({ role, text: joinParts([...documents, ...parts]) });
    this.offer(role, parts);
    this.offer('document', documents);
  }

  /** With `joins`, an entry that follows another of the assistant's is part of the same turn. */
  reply(entry: number, parts: readonly TextPart[], calls: readonly ToolCall[], joins = false): void {
    let message = this.messages.at(-1);
    let span = message && this.spans.get(message);
    if (!message || !span || !joins) {
      [message, span] = [
        { role: 'assistant', text: '' },
        { from: entry, to: entry },
      ];
      this.messages.push(message);
      this.spans.set(message, span);
    }
    span.to = entry + 1;
    message.text += joinParts(parts, joins ? '' : '\n');
    for (const call of calls) (message.calls ??= []).push(call);
    this.offer('assistant', parts);
  }

  /** Adds a tool's result, and returns the call that it answers. */
  answer(callId: string, name: string, parts: readonly TextPart[]): Pick<TextSite, 'callId' | 'tool'> {
    for (const { calls = [] } of this.messages.slice(this.#indexedMessages))
      for (const [id, sharing] of groupBy(calls, ({ id }) => id)) this.#callsById.set(id, sharing);
    this.#indexedMessages = this.messages.length;
    const asked = (callId !== '' && this.#callsById.get(callId)) || [];
    const answers = { callId, tool: (asked.find((call) => call.name === name) ?? asked[0])?.name ?? name };
    this.messages.push({ role: 'tool', text: joinParts(parts), ...answers });
    this.offer('tool', parts, answers);
    return answers;
  }

  /** Makes strings editable. One with an empty path is held by the provider. */
  offer(kind: TextSite['kind'], parts: readonly TextPart[], source: Pick<TextSite, 'callId' | 'tool'> = {}): void {
    for (const part of parts) if (part.path.length > 0) this.sites.push({ kind, ...part, ...source });
  }

  /** A tool that the application describes itself, at `path`. */
  declare(name: string, declared: JsonObject, path: JsonPath, parameters: unknown): void {
    const description = stringOf(declared.description);
    this.tools.push({ name, description, parameters });
    this.offer('tool_description', [{ text: description, path: [...path, 'description'] }], { tool: name });
  }

  /** A tool that the provider defines, and runs too if it is `hosted`. */
  declareBuiltIn(name: string, hosted: boolean): void {
    if (this.tools.some((tool) => tool.name === name && Boolean(tool.hosted) === hosted)) return;
    this.tools.push({ name, description: '', ...(hosted && { hosted }) });
  }
}
