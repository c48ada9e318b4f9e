/** A fault that the user can mend. Its message is the whole story, so no stack is shown. */
export class UserError extends Error {}

export type RefusalKind = 'invalid' | 'forbidden' | 'missing' | 'conflict' | 'busy' | 'unavailable';

/** A request that cannot be honoured, whoever made it. */
export class RequestError extends UserError {
  constructor(
    readonly kind: RefusalKind,
    message: string,
  ) {
    super(message);
  }
}

/** Throws it again, as a refusal if the user can mend it. */
export function refuseAsConflict(error: unknown): never {
  throw error instanceof UserError && !(error instanceof RequestError)
    ? new RequestError('conflict', error.message)
    : error;
}
