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
