import type { Session } from './connections.ts';
import { Progress } from './progress.ts';

/** For one piece of a long-running process's work: what it opens is closed when it ends, and not with the process. */
export async function withScope<T>(
  { pipeline, lifetime }: Session,
  work: (scope: Session) => Promise<T>,
): Promise<T> {
  const progress = new Progress();
  const closers: (() => unknown)[] = [];
  try {
    return await work({
      pipeline,
      progress,
      lifetime: { ...lifetime, defer: (close) => closers.push(close) },
    });
  } catch (error) {
    throw lifetime.signal.aborted ? lifetime.signal.reason : error;
  } finally {
    progress.stop();
    for (const close of closers.reverse()) await close();
  }
}
