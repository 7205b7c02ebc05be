import { InputError, OutageError } from '../../../core/errors.ts';
import { retrying } from '../../repeat.ts';
import { retryAfterMs } from '../outside-service.ts';

const TOO_LONG =
  /context[ _](?:length|size|window)|maximum context|too long|too many tokens|token count.*exceeds/i;
const OVER_THE_RATE_LIMIT = /request too large/i;
const NO_CREDIT = /insufficient.(?:credit|quota|balance|funds)|credit balance|out of credits/i;

/** A request that gave no usable reply. `status` is undefined when none came, and 200 when it was paid for. */
export class RequestFailure extends Error {
  override name = 'RequestFailure';
  readonly retryAfterMs: number | undefined;

  constructor(
    message: string,
    readonly status?: number,
    retryAfter?: string | null,
  ) {
    super(message.replace(/\.$/, ''));
    this.retryAfterMs = retryAfterMs(retryAfter);
  }

  /** The prompt does not fit the model's context. */
  get isTooLong(): boolean {
    return [400, 413, 422].includes(this.status ?? 0) && TOO_LONG.test(this.message);
  }

  /** This one request is more than the service takes at once, which no wait will change. */
  get isTooLarge(): boolean {
    return this.status === 413 || OVER_THE_RATE_LIMIT.test(this.message);
  }

  /** The account is over its rate limit or out of credit, whatever the request holds. */
  get isOverQuota(): boolean {
    return !this.isTooLarge && (this.status === 429 || this.status === 402 || NO_CREDIT.test(this.message));
  }

  /** The server says that it is loading or overloaded. */
  get isBusy(): boolean {
    return this.status === 503 || this.status === 529;
  }

  /** The server understood the request, and does not take something in it. */
  get isRefusal(): boolean {
    const isOfSize = this.isTooLong || this.isTooLarge;
    return [400, 403, 404, 422, 501].includes(this.status ?? 0) && !isOfSize && !this.isOverQuota;
  }
}

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 10_000;
const TRIES_OF_A_FAULT = 5;
const TELL_SILENCE_AFTER_MS = 20_000;
/** Nothing listens there, or it is not what the address says. */
const WRONG_ADDRESS = /ECONNREFUSED|ENOTFOUND|certificate|wrong version number|packet length too long/;

export interface ServerWaits {
  signal: AbortSignal;
  /** How long one request may be repeated, or go unanswered. */
  seconds: number;
  onWait(cause: string): void;
}

/** Repeats a request while the server is loading or over its quota, and a few times after any other fault of its own. */
export function untilAnswered<T>(
  address: string,
  { signal, seconds, onWait }: ServerWaits,
  send: (secondsLeft: number) => Promise<T>,
): Promise<T> {
  const deadline = performance.now() + seconds * 1000;
  const attempt = (): Promise<T> => {
    const silence = setTimeout(onWait, TELL_SILENCE_AFTER_MS, `${address}: no reply yet.`);
    const secondsLeft = Math.max(Math.ceil((deadline - performance.now()) / 1000), 1);
    return send(secondsLeft).finally(() => clearTimeout(silence));
  };
  return retrying(signal, attempt, (error, tries) => {
    if (!(error instanceof RequestFailure)) return undefined;
    const { status = 500, retryAfterMs = 0 } = error;
    const isFault =
      (status >= 500 || status === 200) && !error.isRefusal && !WRONG_ADDRESS.test(error.message);
    const mayPass = error.isBusy || error.isOverQuota || (isFault && tries < TRIES_OF_A_FAULT);
    const pauseMs = Math.max(retryAfterMs, Math.min(FIRST_PAUSE_MS * 2 ** (tries - 1), LONGEST_PAUSE_MS));
    if (!mayPass || performance.now() + pauseMs > deadline) return undefined;
    onWait(`${address}: ${error.message}.`);
    return pauseMs;
  });
}

/** Why a server cannot be used, with the fix. `flags` are those that set its address and its model. */
export function cannotServe(
  { status, message, isOverQuota, isRefusal }: RequestFailure,
  address: string,
  flags: { url: string; model: string },
): Error {
  if (isOverQuota) return new OutageError(`${address}: ${message}; check the account's credit and limits.`);
  if (status === 401 || status === 403) {
    const variable = `TRIBUNAL_${flags.url.slice('--'.length, -'-url'.length).toUpperCase()}_KEY`;
    return new InputError(`the server at ${address} refused the key (${message}); set ${variable}.`);
  }
  if (isRefusal || (status !== undefined && status >= 300 && status < 500)) {
    return new InputError(
      `${address} refuses the simplest request (${message}); check ${flags.url}, which usually ends in /v1, and name the model with ${flags.model}.`,
    );
  }
  if (/wrong version number|packet length too long/.test(message))
    return new InputError(`${address} does not speak HTTPS; begin ${flags.url} with http://.`);
  if (status !== undefined || !WRONG_ADDRESS.test(message))
    return new OutageError(`the model server at ${address} does not answer (${message}); see its log.`);
  return new OutageError(
    `cannot reach the model server at ${address} (${message}); start it, or check ${flags.url}.`,
  );
}
