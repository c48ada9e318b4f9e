import { randomUUID } from 'node:crypto';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import type { AppReply } from '../../trial/source.js';
import { fillJson } from './request.js';

/** What a conversation has said so far, kept as the values of its placeholders. */
export class Turns {
  readonly #messages: unknown[] = [];
  readonly #captured: Set<string>;
  #id: string | null = null;

  constructor(
    private readonly app: AppConfig,
    readonly values = new Map<string, unknown>(),
  ) {
    this.#captured = new Set([app, ...app.setup].flatMap(({ capture }) => Object.keys(capture)));
    values.set('conversation', randomUUID()).set('messages', this.#messages);
    // Until a reply has given one, a request goes without it.
    for (const name of Object.keys(app.capture)) values.set(name, undefined);
  }

  get isFirst(): boolean {
    return this.#messages.length <= 1;
  }

  begin(input: string): void {
    const [previous, turn] = [this.#id, (this.#id = randomUUID())];
    for (const [name, value] of Object.entries({ input, turn, previous_turn: previous }))
      if (!this.#captured.has(name)) this.values.set(name, value);
    this.#remember('user', input);
  }

  end(reply: AppReply): AppReply {
    if (reply.kind === 'reply') this.#remember('assistant', reply.text);
    return reply;
  }

  #remember(role: string, text: string): void {
    this.#messages.push(fillJson(this.app.message, new Map(Object.entries({ role, text, id: randomUUID() }))));
  }
}
