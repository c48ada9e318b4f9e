import { visible } from '../../src/edges/report/visible.js';
import { Cell } from './cell.js';

const TOKEN_KEY = 'siskin-token';
const SILENCE_MS = 8000;
const GIVE_UP_MS = 60_000;

export const NOT_ANSWERING = 'Siskin is not answering';

export class ApiError extends Error {
  /** `status` is 0 if no answer came, and the request may or may not have been acted on. */
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Asking again may go better. */
export const isPassing = (error: unknown): boolean =>
  error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const isAnswering = new Cell(true);

/** Why the page must ask for the token, if it must. */
export const lockedOut = new Cell<'no token' | 'wrong token' | 'changed token' | undefined>(undefined);

let lastAnswer = 0;
let isTokenNew = false;

/** The token lasts as long as the tab, and travels only in a header. */
export function signIn(token: string): void {
  sessionStorage.setItem(TOKEN_KEY, token);
  isTokenNew = true;
  lockedOut.set(undefined);
}

export interface Call {
  method?: 'POST' | 'PUT' | 'DELETE';
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** It plays trials, so it is given all the time that it takes. */
  isLong?: boolean;
}

/** Paths are relative, so that the page also works behind a proxy that adds a prefix. */
export async function fetchText(path: string, { method, body, headers, signal, isLong }: Call = {}): Promise<string> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  const asked = performance.now();
  const silence = setTimeout(() => lastAnswer < asked && !isLong && isAnswering.set(false), SILENCE_MS);
  let [response, text]: [Response?, string?] = [];
  try {
    response = await fetch(path, {
      method,
      headers: { ...headers, ...(token && { authorization: `Bearer ${token}` }) },
      body: JSON.stringify(body),
      signal: AbortSignal.any([signal ?? [], isLong ? [] : AbortSignal.timeout(GIVE_UP_MS)].flat()),
    });
    text = await response.text();
  } catch {
    signal?.throwIfAborted();
    isAnswering.set(false);
    throw new ApiError(0, NOT_ANSWERING);
  } finally {
    clearTimeout(silence);
  }
  lastAnswer = performance.now();
  isAnswering.set(true);
  const { ok, status } = response;
  if (ok) isTokenNew = false;
  if (ok) return text;
  const isRefused = status === 401 || (status === 403 && token !== null);
  if (isRefused && token === sessionStorage.getItem(TOKEN_KEY))
    // The gate token is answered on some routes, and gets 403 on the others.
    lockedOut.set(token === null ? 'no token' : isTokenNew || status === 403 ? 'wrong token' : 'changed token');
  throw new ApiError(status, errorIn(text) ?? `Siskin answered ${status}`);
}

/** Every string of an answer has its invisible characters spelled out, so no view can forget to. */
const parsed = (text: string): unknown =>
  JSON.parse(text, (_key, value: unknown) => (typeof value === 'string' ? visible(value) : value));

function errorIn(text: string): string | undefined {
  try {
    return (parsed(text) as { error?: string }).error;
  } catch {
    // A proxy in front of Siskin answers in HTML.
    return undefined;
  }
}

export const api = async <Answer>(path: string, call?: Call): Promise<Answer> =>
  parsed(await fetchText(path, call)) as Answer;

/** A template tag that keeps each value inside its own part of an address. */
export const url = (parts: TemplateStringsArray, ...values: string[]): string =>
  String.raw({ raw: parts }, ...values.map(encodeURIComponent));

/** With its `?`, and without the empty values. */
export function queryOf(values: Record<string, string | undefined>): string {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return given.length > 0 ? `?${new URLSearchParams(given)}` : '';
}

/** A plain link could not carry the token. */
export function save(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), GIVE_UP_MS);
}
