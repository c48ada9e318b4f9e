/** A fault that the user can mend. Its message is the whole story, so no stack is shown. */
export class UserError extends Error {}

/** A request that cannot be honoured; the admin API answers with `status`. */
export class RequestError extends UserError {
  constructor(
    readonly status: 400 | 403 | 404 | 409 | 429 | 503,
    message: string,
  ) {
    super(message);
  }
}
