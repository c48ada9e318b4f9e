import { UserError } from '../../base/errors.js';
import { withoutEndingSlashes } from '../../base/http.js';
import { publicUrl } from '../../base/redact.js';
import { clip, messageOf, objectOf, parseJson, stringOf } from '../../base/values.js';
import { egressProxyFor } from '../../adapters/upstream/egress.js';
import type { AdminOptions } from './options.js';

export class AdminError extends UserError {
  /** `status` is undefined if the sidecar could not be reached. */
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

type Fetch = (
  url: string,
  init: { method: string; headers: Record<string, string>; body: string },
) => Promise<Pick<Response, 'status' | 'text'>>;

let throughProxy: Fetch | undefined;

/** Node's own fetch knows no proxy. undici is loaded only where there is one, since that slows a command's start. */
async function fetchFor(base: string): Promise<Fetch> {
  if (!egressProxyFor(base)) return fetch;
  if (throughProxy) return throughProxy;
  const [undici, { createAgent }] = await Promise.all([import('undici'), import('../../adapters/upstream/client.js')]);
  const dispatcher = createAgent();
  return (throughProxy = (url, init) => undici.fetch(url, { ...init, dispatcher }));
}

/** Calls a running sidecar's admin API. */
export class AdminClient {
  readonly #base: string;

  constructor(private readonly options: AdminOptions) {
    this.#base = withoutEndingSlashes(/^https?:\/\//i.test(options.url) ? options.url : `http://${options.url}`);
    if (/[^\x20-\x7e]/.test(options.token?.trim() ?? ''))
      throw new UserError('the token holds a character that a header cannot carry');
  }

  async json<T>(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<T> {
    const value = parseJson(await this.text(method, path, body, headers));
    if (value === undefined)
      throw new AdminError(`${publicUrl(this.#base)} did not answer with JSON; is it Siskin's admin port?`, 200);
    return value as T;
  }

  async text(method: string, path: string, body?: unknown, headers?: Record<string, string>): Promise<string> {
    const token = this.options.token?.trim();
    let status: number, text: string;
    try {
      const response = await (
        await fetchFor(this.#base)
      )(this.#base + path, {
        method,
        headers: {
          ...(token && { authorization: `Bearer ${token}` }),
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...headers,
        },
        body: JSON.stringify(body),
      });
      [status, text] = [response.status, await response.text()];
    } catch (error) {
      throw new AdminError(
        `cannot reach Siskin at ${publicUrl(this.#base)}: ${publicUrl(messageOf((error as Error).cause ?? error))}`,
      );
    }
    if (status < 300) return text;
    const hint = status === 401 ? ' (use --token or SISKIN_TOKEN)' : '';
    throw new AdminError(
      `Siskin answered ${status}: ${stringOf(objectOf(parseJson(text)).error) || clip(text)}${hint}`,
      status,
    );
  }
}
