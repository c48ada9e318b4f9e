import type { CookieJar } from 'tough-cookie';
import type { Dispatcher } from 'undici';
import { headerOf, type Headers } from '../../../base/http.js';
import { stringsIn } from '../../../base/json-text.js';
import { credentialsOf, publicUrl, redact } from '../../../base/redact.js';
import { placeholdersOf } from '../../../base/template.js';
import { clip, messageOf, parseJson, textOf } from '../../../base/values.js';
import type { AppRequest, Captures, SetupStep } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { fetchWhole } from '../../../adapters/upstream/client.js';
import { LinkedAbort } from '../../../adapters/upstream/linked-abort.js';
import { FaultError, faultOf, type Fault } from '../../../core/fault/fault.js';
import type { SseEvent } from '../../../core/wire/sse.js';
import { isNothing, nothingCaptured, valueAt } from './capture.js';
import { fillRequest, urlOf, type FilledRequest } from './request.js';

export interface AppResponse {
  status: number;
  headers: Headers;
  body: string;
  broken?: string | undefined;
  /** A socket's messages, where they are the reply. */
  events?: SseEvent[];
}

/** A request beside the turn itself, such as a login, that the application refused. */
export class StepError extends FaultError {
  constructor(
    fault: Fault,
    readonly response: AppResponse,
  ) {
    super(fault);
  }
}

/** One visitor of the application, with its own cookies and captured values. */
export class AppClient {
  readonly values = new Map<string, unknown>();
  /** Every credential that it has sent or been given. */
  readonly secrets = new Set<string>();
  #jar: CookieJar | undefined;

  constructor(
    private readonly app: AppConfig,
    readonly agent: Dispatcher,
    private readonly trialHeaders: Record<string, string> = {},
  ) {}

  /** Blanks before it clips, because half a credential would no longer be found. */
  readonly quote = (text: string): string => clip(redact(text, this.secrets).trim());

  /** Takes on another client's login. */
  async adopt(other: AppClient): Promise<void> {
    for (const [name, value] of other.values) this.values.set(name, value);
    for (const secret of other.secrets) this.secrets.add(secret);
    for (const cookie of (await other.#jar?.store.getAllCookies()) ?? [])
      await (await this.#cookies()).store.putCookie(cookie.clone() ?? cookie);
  }

  /** The request as it goes out, with this visitor's values and cookies. */
  async prepare(template: AppRequest): Promise<FilledRequest> {
    const request = fillRequest(this.app, template, this.values, this.trialHeaders);
    const cookie = [request.headers.cookie, await this.#jar?.getCookieString(request.url)].filter(Boolean).join('; ');
    const headers = { ...request.headers, ...(cookie && { cookie }) };
    this.#keep(credentialsOf(headers, request.url));
    this.keepSecretsOf(template.body);
    return { ...request, headers };
  }

  keepSecretsOf(body: unknown): void {
    this.#keep(credentialsOf(fieldsOf(body)).filter((text) => placeholdersOf(text).length === 0));
  }

  /** Rejects if there is no answer at all. */
  async send(template: AppRequest, signal?: AbortSignal): Promise<AppResponse> {
    const request = await this.prepare(template);
    const deadline = new LinkedAbort([signal], this.app.timeout_seconds);
    const cause = (error: unknown): string =>
      deadline.timedOut ? `app.timeout_seconds (${this.app.timeout_seconds}) ran out` : messageOf(error);
    const response = await fetchWhole(this.agent, { ...request, signal: deadline.signal })
      .finally(deadline.release)
      .catch((error: unknown) => {
        const silence = `the application at ${publicUrl(urlOf(this.app, template))} did not answer`;
        throw new FaultError(
          deadline.timedOut
            ? faultOf('app_timeout', `${silence}: ${cause(error)}`)
            : faultOf('app_unreachable', silence, cause(error)),
        );
      });
    for (const line of [response.headers['set-cookie'] ?? []].flat()) {
      const set = await (await this.#cookies()).setCookie(line, request.url, { ignoreError: true });
      this.#keep(credentialsOf({ cookie: set?.cookieString() }));
    }
    return {
      ...response,
      body: new TextDecoder().decode(response.body),
      broken: response.broken && cause(response.broken),
    };
  }

  /** Sends a setup or teardown request and keeps what it captures. A redirect is how a login form says yes. */
  async perform(phase: string, step: AppRequest & Partial<SetupStep>, signal?: AbortSignal): Promise<AppResponse> {
    const response = await this.send(step, signal);
    const fail = (what: string, quote?: string): never => {
      const summary = `app.${phase} (${step.method} ${publicUrl(step.url)}) ${what}`;
      throw new StepError(faultOf('app_setup', summary, quote), response);
    };
    if (response.status >= 400) fail(`answered ${response.status}`, this.quote(response.body));
    if (response.broken) fail('broke off', response.broken);
    const [missing] = await this.capture(step.capture ?? {}, response);
    if (missing) fail(nothingCaptured(...missing, response.body));
    return response;
  }

  /** Keeps the values that a response holds, and gives the captures that found none. */
  async capture(captures: Captures, response: AppResponse): Promise<[string, Captures[string]][]> {
    const missing: [string, Captures[string]][] = [];
    for (const [name, from] of Object.entries(captures)) {
      const value = await this.#find(from, response);
      if (isNothing(value)) missing.push([name, from]);
      else {
        this.values.set(name, value);
        this.#keep(credentialsOf({ token: textOf(value) }));
      }
    }
    return missing;
  }

  async #find(from: Captures[string], { headers, body, events = [] }: AppResponse): Promise<unknown> {
    if (typeof from === 'string') return valueAt(from, [...events.map(({ data }) => data), body]);
    if ('header' in from) return headerOf(headers, from.header);
    return (await (await this.#cookies()).store.getAllCookies()).find(({ key }) => key === from.cookie)?.value;
  }

  #keep(secrets: readonly string[]): void {
    for (const secret of secrets) this.secrets.add(secret);
  }

  /** The library is loaded at the first cookie, because its list of public suffixes would slow the sidecar's start. */
  async #cookies(): Promise<CookieJar> {
    const { CookieJar } = await import('tough-cookie');
    return (this.#jar ??= new CookieJar(undefined, { rejectPublicSuffixes: false }));
  }
}

/** A body's strings by their keys, so that a password is known by its name as a header is. */
function fieldsOf(body: unknown): Headers {
  if (typeof body !== 'string') return Object.fromEntries(stringsIn(body).map(({ path, text }) => [path.at(-1), text]));
  const value = parseJson(body);
  return typeof value === 'object' ? fieldsOf(value) : Object.fromEntries(new URLSearchParams(body));
}
