/** Runs `close` at the end, however it comes, latest first. */
export type Defer = (close: () => unknown) => void;

/** Every closer runs, even after one fails. A failure of the work is reported before theirs. */
export async function withClosers<T>(stopping: AbortSignal, work: (defer: Defer) => Promise<T>): Promise<T> {
  const closers: (() => unknown)[] = [];
  const [outcome] = await Promise.allSettled([work((close) => closers.push(close))]);
  const closed: PromiseSettledResult<unknown>[] = [];
  for (const close of closers.reverse())
    closed.push(...(await Promise.allSettled([Promise.resolve().then(close)])));

  if (outcome.status === 'rejected') throw stopping.aborted ? stopping.reason : outcome.reason;
  for (const result of closed) if (result.status === 'rejected') throw result.reason;
  return outcome.value;
}
