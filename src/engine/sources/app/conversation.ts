import { findInSteps } from '../../../base/steps.js';
import { withPauses } from '../../../adapters/threads/pause.js';
import { retryAfterMs } from '../../../base/http.js';
import { matches } from '../../../base/matcher.js';
import { credentialsOf } from '../../../base/redact.js';
import { messageOf } from '../../../base/values.js';
import { isSocketUrl, type AppRequest, type SetupStep } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { faultBehind, FaultError, faultOf } from '../../../core/fault/fault.js';
import type { AppReply, Conversation, ConversationContext } from '../../trial/source.js';
import { nothingCaptured } from './capture.js';
import { StepError, type AppClient, type AppResponse } from './client.js';
import type { SharedLogin } from './login.js';
import { pollForReply } from './poll.js';
import { eventsOf, readReply, stopsReply } from './read-reply.js';
import { withValues } from './rules.js';
import { AppSocket } from './socket.js';
import { Turns } from './turns.js';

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
  readonly #turns: Turns;
  /** The setup requests that have been sent, and whether each gave a credential. */
  readonly #done = new Map<SetupStep, boolean>();
  #login: AppClient | undefined;
  #socket: AppSocket | undefined;
  /** The response at which the last turn's polling ended. */
  #polled: string | undefined;

  constructor(private readonly parts: ConversationParts) {
    this.#turns = new Turns(parts.app, parts.client.values);
  }

  async send(input: string): Promise<AppReply> {
    const { client, context } = this.parts;
    try {
      this.#turns.begin(input);
      const answered = context.modelReplies();
      const response = await this.#awaitReply(await this.#loggedIn(() => this.#submit()), answered);
      return this.#turns.end(await withPauses(readReply(this.#rules(), response, client.quote)));
    } catch (error) {
      const limit = error instanceof StepError && {
        rateLimited: error.response.status === 429,
        retryAfterMs: retryAfterMs(error.response.headers, Date.now()),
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
    this.#socket?.close();
    if (app.teardown.length === 0) return;
    // With a setup that never began there is nothing to undo.
    if (!this.#login || (this.#done.size === 0 && app.setup.some(({ once }) => !once))) return;
    const signal = AbortSignal.timeout(TEARDOWN_MS);
    for (const step of app.teardown)
      await client.perform('teardown', step, signal).catch((error: unknown) => onTeardownFault(messageOf(error)));
    context.conceal([...client.secrets]);
  }

  #rules(): AppConfig {
    return withValues(this.parts.app, this.parts.client.values);
  }

  /** Sends the turn, and gives the answer to that: the reply, or only a receipt. */
  async #submit(): Promise<AppResponse> {
    const { app, client, context } = this.parts;
    const { url = app.url, method = app.method, body = app.body } = (!this.#turns.isFirst && app.later) || {};
    const request: AppRequest = { url, method, body, headers: app.headers };
    if (app.socket && (this.#socket?.isClosed ?? true))
      this.#socket = await AppSocket.open(app, app.socket, client, context.signal);
    this.#socket?.beginTurn();
    if (!this.#socket || !isSocketUrl(url)) return client.send(request, context.signal);
    client.keepSecretsOf(body);
    this.#socket.sendTurn(app, body);
    return this.#socket.reply(this.#rules(), context.signal);
  }

  async #awaitReply(first: AppResponse, answered: number): Promise<AppResponse> {
    const { app, client, context } = this.parts;
    if (first.status >= 300 || first.broken) return first;
    const [events, stopping] = [await withPauses(eventsOf(app, first)), this.#rules()];
    const texts = [...events.map(({ data }) => data), first.body];
    const stop = await withPauses(findInSteps(texts, (text) => stopsReply(stopping, text, first.status)));
    if (stop !== undefined) return first;
    const missing = await client.capture(app.capture, { ...first, events });
    // An id that an earlier turn gave need not be given again.
    const lacking = missing.find(([name]) => client.values.get(name) === undefined);
    if (lacking)
      throw new FaultError(
        faultOf(
          'app_setup',
          `the application ${nothingCaptured(...lacking, first.body)}`,
          undefined,
          'Correct app.capture.',
        ),
      );

    const rules = this.#rules();
    if (this.#socket && !first.events) return this.#socket.reply(rules, context.signal);
    const { poll } = rules;
    if (!poll) return first;
    let staleLooks = 0;
    const response = await pollForReply({
      app: rules,
      poll,
      fetch: () => this.#loggedIn(() => client.send(poll, context.signal), true),
      // A model may say the same twice, so the same response counts once the model has answered and it has stayed so.
      isStale: ({ body }) => body === this.#polled && (context.modelReplies() === answered || (staleLooks += 1) < 3),
      quote: client.quote,
      signal: context.signal,
    });
    this.#polled = response.body;
    return response;
  }

  /** Makes a request after the setup, and once more after a new login if the old one has expired. */
  async #loggedIn(request: () => Promise<AppResponse>, threadInUse = !this.#turns.isFirst): Promise<AppResponse> {
    const { app } = this.parts;
    const isExpired = ({ status, body }: AppResponse): boolean =>
      app.setup.length > 0 && matches(app.login_when, { text: body, status });
    try {
      await this.#setUp();
      const response = await request();
      if (!isExpired(response)) return response;
    } catch (error) {
      if (!(error instanceof StepError && isExpired(error.response) && this.#login)) throw error;
    }
    // A thread that was made for this conversation must outlive the new login, or its earlier turns would be lost.
    const keepsNothing = !threadInUse && !app.setup.some(({ once }) => once);
    const logins = [...this.#done].filter(([, gaveCredential]) => gaveCredential);
    for (const [step] of logins.length === 0 && keepsNothing ? [...this.#done] : logins) this.#done.delete(step);
    this.#socket?.close();
    await this.#logIn();
    await this.#setUp();
    return request();
  }

  async #setUp(): Promise<void> {
    const { app, client, context } = this.parts;
    if (!this.#login) await this.#logIn();
    for (const step of app.setup) {
      if (step.once || this.#done.has(step)) continue;
      const { headers } = await client.perform('setup', step, context.signal);
      this.#done.set(step, headers['set-cookie'] !== undefined || capturesCredential(app, step));
    }
  }

  async #logIn(): Promise<void> {
    this.#login = await this.parts.login.get(this.#login);
    await this.parts.client.adopt(this.#login);
  }
}

/** Whether a captured value is named as a credential, or is sent as one. */
function capturesCredential({ headers }: AppConfig, { capture }: SetupStep): boolean {
  return Object.keys(capture).some((name) => {
    const carriers = Object.keys(headers).filter((header) => headers[header]?.includes(`{${name}}`));
    return [name, ...carriers].some((each) => credentialsOf({ [each]: 'any long value' }).length > 0);
  });
}
