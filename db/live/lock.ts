import type { Database } from '../database.ts';

const BEAT_MS = 10_000;

/** Throws if the lock has been lost, as it is when Postgres restarts or this host was frozen for a minute. */
export type StillAlone = () => Promise<unknown>;

/** Does `work` unless another process is doing the work of that name. Undefined if one is. */
export async function alone<T>(
  db: Database,
  name: string,
  work: (stillAlone: StillAlone) => Promise<T>,
): Promise<T | undefined> {
  const client = await db.$client.connect();
  const stillAlone = (): Promise<unknown> => client.query('select');
  const beat = setInterval(() => stillAlone().catch(() => {}), BEAT_MS);
  try {
    await client.query(`set idle_session_timeout = '60s'`);
    const { rows } = await client.query('select pg_try_advisory_lock(hashtext($1)) as won', [
      `tribunal ${name}`,
    ]);
    return rows[0].won ? await work(stillAlone) : undefined;
  } finally {
    clearInterval(beat);
    await client.query('select pg_advisory_unlock_all(); reset idle_session_timeout').then(
      () => client.release(),
      (error) => client.release(error),
    );
  }
}
