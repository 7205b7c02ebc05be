import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { lock } from 'proper-lockfile';
import { retrying } from '../repeat.ts';

const LOCK_POLL_MS = 200;

/** A note that is missing or damaged is simply made again. */
export async function readNote<T>(path: string): Promise<T | undefined> {
  try {
    return JSON.parse(await readFile(path, 'utf8'));
  } catch {
    return undefined;
  }
}

/** Readers see the whole note or none of it. */
export async function writeNote(path: string, value: unknown): Promise<void> {
  const draft = `${path}.${randomUUID()}`;
  await mkdir(dirname(path), { recursive: true });
  await writeFile(draft, JSON.stringify(value));
  await rename(draft, path);
}

/** Runs `work` while no other process works on `path`. A killed process's lock lapses within seconds. */
export async function exclusively<T>(
  path: string,
  { signal }: { signal: AbortSignal },
  work: () => Promise<T>,
): Promise<T> {
  await mkdir(dirname(path), { recursive: true });
  const release = await retrying(
    signal,
    () => lock(path, { realpath: false, onCompromised: ignoreLostLock }),
    (error) => ((error as NodeJS.ErrnoException).code === 'ELOCKED' ? LOCK_POLL_MS : undefined),
  );
  try {
    return await work();
  } finally {
    await release().catch(ignoreLostLock);
  }
}

/** A laptop that sleeps loses its lock. That can only repeat work: results are renamed into place whole. */
function ignoreLostLock(): void {}
