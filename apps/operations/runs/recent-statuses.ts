import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import type { Queries } from '../../../db/database.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { awaitsFit, findRun, type Run } from '../../../db/runs/runs.ts';
import { RunStatus, statusOf } from './status.ts';

const PATIENCE_MS = 120;
const OLDEST_MS = 120_000;

export const DatedStatus = RunStatus.extend({
  as_of: z.string().describe('When it was counted. A large backfill is recounted in the background.'),
}).meta({ id: 'RunStatus' });
export type DatedStatus = z.infer<typeof DatedStatus>;

/** Counting takes as long as a run has unfinished tasks, so those who poll a large one share the counts. */
export class RecentStatuses {
  private readonly latest = new LRUCache<string, DatedStatus>({ max: 500, ttl: OLDEST_MS });
  private readonly counting = new Map<string, Promise<DatedStatus>>();

  constructor(private readonly db: Queries) {}

  async fresh(run: Run): Promise<DatedStatus> {
    const as_of = new Date().toISOString();
    const status = { ...(await statusOf(this.db, run, await listLiveWorkers(this.db))), as_of };
    // Until its fit is stored, a run that workers finished has only votes to show.
    const hasEnded = status.state === 'done' || status.state === 'incomplete';
    if (hasEnded && awaitsFit(await findRun(this.db, run.name))) status.state = 'running';
    this.latest.set(keyOf(run), status);
    return status;
  }

  /** A new count, or the previous one if that takes long. */
  recent(run: Run): Promise<DatedStatus> {
    const key = keyOf(run);
    const count = this.counting.get(key) ?? this.fresh(run).finally(() => this.counting.delete(key));
    this.counting.set(key, count);
    const previous = this.latest.get(key);
    return previous ? Promise.race([count, sleep(PATIENCE_MS, previous)]) : count;
  }
}

/** A count from before a pause or a cancellation is never shown after it. */
function keyOf({ id, state, imported }: Run): string {
  return `${id} ${state} ${imported}`;
}
