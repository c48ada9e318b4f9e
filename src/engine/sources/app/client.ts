import type { CookieJar } from 'tough-cookie';
import type { Dispatcher } from 'undici';
import { headerOf, retryAfterMs, type Headers } from '../../../base/http.js';
import { queryJson } from '../../../base/json-path.js';
import { stringsIn } from '../../../base/json-text.js';
import { credentialsOf, publicUrl, redact } from '../../../base/redact.js';
import { placeholdersOf } from '../../../base/template.js';
import { clip, messageOf, objectOf, parseJson, textOf } from '../../../base/values.js';
import type { AppRequest, SetupStep } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { fetchWhole } from '../../../adapters/upstream/client.js';
import { LinkedAbort } from '../../../adapters/upstream/linked-abort.js';
import { FaultError, faultOf, type Fault } from '../../../core/fault/fault.js';
import { fillRequest, urlOf } from './request.js';

export interface AppResponse {
  status: number;
  headers: Headers;
  body: string;
  broken?: string | undefined;
}

/** A setup or teardown request that the application refused. */
export class StepError extends FaultError {
  readonly status: number;
  readonly retryAfterMs: number | undefined;

  constructor(fault: Fault, { status, headers }: AppResponse) {
    super(fault);
    this.status = status;
    this.retryAfterMs = retryAfterMs(headers, Date.now());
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
    private readonly agent: Dispatcher,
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

  /** Rejects if there is no answer at all. */
  async send(template: AppRequest, signal?: AbortSignal): Promise<AppResponse> {
    const request = fillRequest(this.app, template, this.values, this.trialHeaders);
    const cookie = [request.headers.cookie, await this.#jar?.getCookieString(request.url)].filter(Boolean).join('; ');
    const headers = { ...request.headers, ...(cookie && { cookie }) };
    this.#keep(credentialsOf(headers, request.url));
    this.#keep(credentialsOf(fieldsOf(template.body)).filter((text) => placeholdersOf(text).length === 0));

    const deadline = new LinkedAbort([signal], this.app.timeout_seconds);
    const cause = (error: unknown): string =>
      deadline.timedOut ? `app.timeout_seconds (${this.app.timeout_seconds}) ran out` : messageOf(error);
    const response = await fetchWhole(this.agent, { ...request, headers, signal: deadline.signal })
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
    for (const [name, from] of Object.entries(step.capture ?? {})) {
      const value = await this.#capture(from, response);
      // The reply is not quoted: it holds a token that nothing has named yet.
      const keys = Object.keys(objectOf(parseJson(response.body))).join(', ');
      if ((value ?? '') === '')
        fail(`gave nothing for {${name}} at ${textOf(from)}${keys && `; its reply has ${clip(keys)}`}`);
      this.values.set(name, value);
      this.#keep(credentialsOf({ token: textOf(value) }));
    }
    return response;
  }

  async #capture(from: SetupStep['capture'][string], { headers, body }: AppResponse): Promise<unknown> {
    if (typeof from === 'string') return queryJson(from, parseJson(body) ?? body.trim())[0]?.value;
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
