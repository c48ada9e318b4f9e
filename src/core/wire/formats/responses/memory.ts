import { objectOf, stringOf, type JsonObject } from '../../../../base/values.js';
import type { Message } from '../../types.js';
import type { ResponsesReply } from './output.js';

export const conversationIdOf = ({ conversation }: JsonObject): string =>
  stringOf(objectOf(conversation).id ?? conversation);

/** What the provider has stored of one trial, and later requests only refer to. */
export class ProviderMemory {
  readonly items = new Map<string, JsonObject>();
  /** By the id of a response or a conversation. */
  readonly #histories = new Map<string, readonly Message[]>();

  historyOf(body: JsonObject): readonly Message[] {
    return this.#histories.get(conversationIdOf(body) || stringOf(body.previous_response_id)) ?? [];
  }

  remember(body: JsonObject, sent: readonly Message[], { id, items, text, calls }: ResponsesReply): void {
    // Instructions are not inherited.
    const stored = sent.slice(typeof body.instructions === 'string' ? 1 : 0);
    const history: Message[] = [...stored, { role: 'assistant', text, ...(calls.length > 0 && { calls: [...calls] }) }];
    for (const key of [id, conversationIdOf(body)]) if (key) this.#histories.set(key, history);
    for (const { value } of items) if (typeof value.id === 'string') this.items.set(value.id, value);
  }
}
