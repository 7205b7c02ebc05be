import { setTimeout as sleep } from 'node:timers/promises';
import { sql } from 'drizzle-orm';
import pLimit from 'p-limit';
import { OutageError } from '../../core/errors.ts';
import { type Queries, rowsOf } from '../database.ts';
import { gates } from '../schema/queues.ts';

interface Attempt {
  granted: boolean;
  waitMs: number;
  pausedMs: number;
  cause: string | null;
}

/** A turn is taken when it comes and never booked ahead, so a pause stops every request that is still waiting. */
export class SharedGate implements Gate {
  private readonly oneAtATime = pLimit(1);

  constructor(
    private readonly db: Queries,
    private readonly name: string,
    private readonly perSecond: number,
  ) {}

  /** `cost` is in the limit's own unit: one request, or a request's tokens. */
  turn(signal: AbortSignal, cost = 1): Promise<void> {
    return this.oneAtATime(async () => {
      for (;;) {
        signal.throwIfAborted();
        const { granted, waitMs, pausedMs, cause } = await this.attempt(cost / this.perSecond);
        if (granted) return;
        if (pausedMs > 0) throw new OutageError(cause ?? 'paused', { retryAfterMs: pausedMs });
        await sleep(Math.max(waitMs, 1), undefined, { signal });
      }
    });
  }

  async pause(ms: number, cause: string): Promise<void> {
    const pausedUntil = sql`clock_timestamp() + make_interval(secs => ${ms / 1000})`;
    await this.db
      .insert(gates)
      .values({ name: this.name, pausedUntil, cause })
      .onConflictDoUpdate({
        target: gates.name,
        set: { cause, pausedUntil: sql`greatest(${gates.pausedUntil}, excluded.paused_until)` },
      });
  }

  private async attempt(seconds: number): Promise<Attempt> {
    const [attempt] = await rowsOf<Attempt>(
      this.db,
      sql`
        with taken as (
          insert into ${gates} as gate (name, next_turn)
          values (${this.name}, clock_timestamp() + make_interval(secs => ${seconds}))
          on conflict (name) do update set next_turn = clock_timestamp() + make_interval(secs => ${seconds})
          where greatest(gate.next_turn, gate.paused_until) <= clock_timestamp()
          returning 1
        )
        select exists (select from taken) as granted, cause,
          coalesce(extract(epoch from next_turn - clock_timestamp()) * 1000, 0)::float8 as "waitMs",
          coalesce(extract(epoch from paused_until - clock_timestamp()) * 1000, 0)::float8 as "pausedMs"
        from (select) one left join ${gates} on name = ${this.name}`,
    ).catch((cause: unknown) => {
      throw new OutageError('the database, which holds the rate limit, does not answer.', { cause });
    });
    return attempt as Attempt;
  }
}

/** One rate limit and one pause for an outside service, shared by every worker on every host. */
export interface Gate {
  /** Waits for this request's turn. Throws an OutageError, with the time left, while the service is paused. */
  turn(signal: AbortSignal): Promise<void>;
  pause(ms: number, cause: string): Promise<void>;
}
