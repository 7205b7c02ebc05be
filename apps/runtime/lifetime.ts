import { once, setMaxListeners } from 'node:events';

/** The work was asked to stop, and did so cleanly. */
export class Interrupted extends Error {
  override name = 'Interrupted';
}

/** How a caller ends work early. */
export interface Stop {
  /** Asks it to stop. */
  signal: AbortSignal;
  /** Asks it to drop what is in flight too, as the process is about to end. */
  dropping: AbortSignal;
}

export interface Lifetime extends Stop {
  /** Resolves with `signal`, for work that goes on until it is stopped. */
  stopped: Promise<unknown>;
  /** Runs `close` at the end, however it comes, latest first. */
  defer(close: () => unknown): void;
}

/** Every closer runs, even after one fails. A failure of the work is reported before theirs. */
export async function withLifetime<T>(
  work: (lifetime: Lifetime) => Promise<T>,
  stop?: Stop & Partial<Lifetime>,
): Promise<T> {
  const never = new AbortController().signal;
  const { signal = never, dropping = never, stopped = once(signal, 'abort') } = stop ?? {};
  setMaxListeners(0, signal, dropping);
  const closers: (() => unknown)[] = [];
  const [ended] = await Promise.allSettled([
    work({ signal, dropping, stopped, defer: (close) => closers.push(close) }),
  ]);
  const closed: PromiseSettledResult<unknown>[] = [];
  for (const close of closers.reverse())
    closed.push(...(await Promise.allSettled([Promise.resolve().then(close)])));

  if (ended.status === 'rejected') throw signal.aborted ? signal.reason : ended.reason;
  for (const result of closed) if (result.status === 'rejected') throw result.reason;
  return ended.value;
}
