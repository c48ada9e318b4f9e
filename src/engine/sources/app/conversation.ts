import { randomUUID } from 'node:crypto';
import { credentialsOf } from '../../../base/redact.js';
import { messageOf } from '../../../base/values.js';
import type { SetupStep } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { faultBehind } from '../../../core/fault/fault.js';
import { StepError, type AppClient, type AppResponse } from './client.js';
import type { SharedLogin } from './login.js';
import { readReply } from './read-reply.js';
import { fillJson } from './request.js';
import type { AppReply, Conversation, ConversationContext } from '../../trial/source.js';

// A cancelled run still cleans up, and must not wait long for that.
const TEARDOWN_MS = 10_000;

export interface ConversationParts {
  app: AppConfig;
  client: AppClient;
  login: SharedLogin;
  context: ConversationContext;
  onTeardownFault(reason: string): void;
}

/** One conversation with the application: its setup, its turns and its teardown. */
export class AppConversation implements Conversation {
  readonly #messages: unknown[] = [];
  /** The setup requests that have been sent, and whether each gave a credential. */
  readonly #done = new Map<SetupStep, boolean>();
  #login: AppClient | undefined;

  constructor(private readonly parts: ConversationParts) {
    parts.client.values.set('conversation', randomUUID());
  }

  async send(input: string): Promise<AppReply> {
    const { app, client, context } = this.parts;
    try {
      this.#remember('user', input);
      client.values.set('input', input).set('messages', this.#messages);
      const reply = readReply(app, await this.#askLoggedIn(), client.quote);
      if (reply.kind === 'reply') this.#remember('assistant', reply.text);
      return reply;
    } catch (error) {
      const limit = error instanceof StepError && {
        rateLimited: error.status === 429,
        retryAfterMs: error.retryAfterMs,
      };
      return {
        kind: 'failed',
        fault: faultBehind(error, 'app_bad_request', 'the request could not be made'),
        ...limit,
      };
    } finally {
      context.conceal([...client.secrets]);
    }
  }

  async close(): Promise<void> {
    const { app, client, context, onTeardownFault } = this.parts;
    if (app.teardown.length === 0) return;
    // With a setup that never began there is nothing to undo.
    if (!this.#login || (this.#done.size === 0 && app.setup.some(({ once }) => !once))) return;
    const signal = AbortSignal.timeout(TEARDOWN_MS);
    for (const step of app.teardown)
      await client.perform('teardown', step, signal).catch((error: unknown) => onTeardownFault(messageOf(error)));
    context.conceal([...client.secrets]);
  }

  async #askLoggedIn(): Promise<AppResponse> {
    const { app } = this.parts;
    try {
      const response = await this.#ask();
      if (response.status !== 401 || app.setup.length === 0) return response;
    } catch (error) {
      if (!(error instanceof StepError && error.status === 401 && this.#login)) throw error;
    }
    // A thread that was made for this conversation must outlive the new login, or its earlier turns would be lost.
    const keepsNothing = this.#messages.length === 1 && !app.setup.some(({ once }) => once);
    const logins = [...this.#done].filter(([, gaveCredential]) => gaveCredential);
    for (const [step] of logins.length === 0 && keepsNothing ? [...this.#done] : logins) this.#done.delete(step);
    await this.#logIn();
    return this.#ask();
  }

  async #ask(): Promise<AppResponse> {
    const { app, client, context } = this.parts;
    if (!this.#login) await this.#logIn();
    for (const step of app.setup) {
      if (step.once || this.#done.has(step)) continue;
      const { headers } = await client.perform('setup', step, context.signal);
      this.#done.set(step, headers['set-cookie'] !== undefined || capturesCredential(app, step));
    }
    return client.send(app, context.signal);
  }

  async #logIn(): Promise<void> {
    this.#login = await this.parts.login.get(this.#login);
    await this.parts.client.adopt(this.#login);
  }

  #remember(role: string, text: string): void {
    this.#messages.push(fillJson(this.parts.app.message, new Map(Object.entries({ role, text, id: randomUUID() }))));
  }
}

/** Whether a captured value is named as a credential, or is sent as one. */
function capturesCredential({ headers }: AppConfig, { capture }: SetupStep): boolean {
  return Object.keys(capture).some((name) => {
    const carriers = Object.keys(headers).filter((header) => headers[header]?.includes(`{${name}}`));
    return [name, ...carriers].some((each) => credentialsOf({ [each]: 'any long value' }).length > 0);
  });
}
