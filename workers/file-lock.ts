import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { retrying } from './repeat.ts';

const POLL_MS = 100;

/**
 * Runs `work` while no other process works on `path`. A killed process's lock lapses within seconds. So does that of a
 * laptop that sleeps, so the work must also be safe to repeat.
 */
export async function exclusively<T>(path: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const release = await retrying(
    signal,
    () => lock(path, { realpath: false, onCompromised: () => {} }),
    (error) => ((error as NodeJS.ErrnoException).code === 'ELOCKED' ? POLL_MS : undefined),
  );
  return work().finally(() => release().catch(() => {}));
}
