const TOKEN_KEY = 'siskin-token';

export class ApiError extends Error {
  /** `status` is 0 if Siskin could not be reached. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** The token lasts as long as the tab, and travels only in a header. */
export const token = {
  get: () => sessionStorage.getItem(TOKEN_KEY),
  set: (value) => sessionStorage.setItem(TOKEN_KEY, value),
};

/** Paths are relative, so that the page also works behind a proxy that adds a prefix. */
export async function request(method, path, body) {
  const headers = token.get() ? { authorization: `Bearer ${token.get()}` } : {};
  const response = await fetch(path, { method, headers, body: JSON.stringify(body) }).catch(() => {
    throw new ApiError(0, 'Siskin cannot be reached.');
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw new ApiError(response.status, error ?? `Siskin answered ${response.status}.`);
}

export const send = async (method, path, body) => (await request(method, path, body)).json();
export const get = (path) => send('GET', path);

/** A template tag that keeps each value inside its own part of an address. */
export const url = (parts, ...values) => String.raw({ raw: parts }, ...values.map(encodeURIComponent));
