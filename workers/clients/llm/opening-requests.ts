import { InputError, OutageError } from '../../../core/errors.ts';
import { retrying } from '../../repeat.ts';
import { RequestFailure } from './request-failure.ts';

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 10_000;
const TRIES_OF_A_FAULT = 5;
const TELL_SILENCE_AFTER_MS = 20_000;
/** Nothing listens there, or it is not what the address says. */
const WRONG_ADDRESS = /ECONNREFUSED|ENOTFOUND|certificate|wrong version number|packet length too long/;

export interface Waiting {
  signal: AbortSignal;
  /** How long one request may be repeated, or go unanswered. */
  seconds: number;
  onWait(cause: string): void;
}

/** Repeats a request while the server is loading or over its quota, and a few times after any other fault of its own. */
export function untilAnswered<T>(
  address: string,
  { signal, seconds, onWait }: Waiting,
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
