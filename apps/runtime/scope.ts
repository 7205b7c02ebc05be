import { withClosers } from './closers.ts';
import type { Session } from './connections.ts';
import { Progress } from './progress.ts';

/** For one piece of a long-running process's work: what it opens is closed when it ends, and not with the process. */
export function withScope<T>(
  { pipeline, lifetime }: Session,
  work: (scope: Session) => Promise<T>,
): Promise<T> {
  return withClosers(lifetime.signal, async (defer) => {
    const progress = new Progress();
    try {
      return await work({ pipeline, progress, lifetime: { ...lifetime, defer } });
    } finally {
      progress.stop();
    }
  });
}
