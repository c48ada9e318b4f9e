import type { Dispatcher } from 'undici';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { AppClient } from './client.js';

/** The `once` setup requests, whose cookies and captured values all conversations share. */
export class SharedLogin {
  #current: Promise<AppClient> | undefined;

  constructor(
    private readonly app: AppConfig,
    private readonly agent: Dispatcher,
  ) {}

  /** Gives the login, made anew if it is the `expired` one. Many conversations that meet one expiry log in once. */
  async get(expired?: AppClient): Promise<AppClient> {
    const pending = (this.#current ??= this.#logIn());
    const client = await pending.catch((error: unknown) => {
      if (this.#current === pending) this.#current = undefined;
      throw error;
    });
    if (client !== expired) return client;
    if (this.#current === pending) this.#current = undefined;
    return this.get();
  }

  async #logIn(): Promise<AppClient> {
    const client = new AppClient(this.app, this.agent);
    for (const step of this.app.setup) if (step.once) await client.perform('setup', step);
    return client;
  }
}
