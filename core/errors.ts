/** The user can fix this and trying again cannot. The message is one sentence: the cause, then the fix. */
export class InputError extends Error {
  override name = 'InputError';
}

/** Nothing has the name or number that a user gave. */
export class NotFoundError extends InputError {}

/** A call was paid for and gave nothing to store, and asking again would give the same. */
export class NoAnswerError extends InputError {}

/** A call was paid for and the server, not the model, left its reply unusable. It is worth another try. */
export class UnusableReplyError extends Error {}

/** A service is down or refuses us. It costs the task no try, and pauses only the worker that met it. */
export class OutageError extends Error {
  override name = 'OutageError';
  readonly retryAfterMs: number | undefined;

  constructor(message: string, options: ErrorOptions & { retryAfterMs?: number | undefined } = {}) {
    super(message, options);
    this.retryAfterMs = options.retryAfterMs;
  }
}

/** The task is not to be done now, as when its run has been paused. It is handed back at no cost, and due after this wait. */
export class Postponed extends Error {
  constructor(readonly waitSeconds = 0) {
    super('postponed');
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The innermost cause. Clients wrap "connection refused" in several layers of "request failed". */
export function rootCauseOf(error: unknown): string {
  if (error instanceof AggregateError && error.errors.length > 0) return rootCauseOf(error.errors[0]);
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : messageOf(error);
}

/** Our own errors are already worded for people. Any other is best told by its innermost cause. */
export function explain(error: unknown): string {
  return error instanceof InputError || error instanceof OutageError ? error.message : rootCauseOf(error);
}
