import { setTimeout as sleep } from 'node:timers/promises';

/** Ends early, without an error, when the signal fires. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** A plain timer that never overlaps itself, outlives errors, and spends at most a tenth of its time working. */
export async function repeat(
  everyMs: number,
  signal: AbortSignal,
  work: () => Promise<void>,
  onError: (error: unknown) => void,
): Promise<void> {
  while (!signal.aborted) {
    const started = performance.now();
    await work().catch(onError);
    // Capped, because claims must be renewed in time even after one slow round.
    await pause(Math.min(Math.max(everyMs, (performance.now() - started) * 10), 5000), signal);
  }
}

/** Tries until it works. `waitAfter` says how long to wait after each failure, or gives undefined to give up. */
export async function retrying<T>(
  signal: AbortSignal,
  attempt: () => Promise<T>,
  waitAfter: (error: unknown, tries: number) => number | undefined,
): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      signal.throwIfAborted();
      const waitMs = waitAfter(error, tries);
      if (waitMs === undefined) throw error;
      await pause(waitMs, signal);
      signal.throwIfAborted();
    }
  }
}
