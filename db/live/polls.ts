import type { Queries } from '../database.ts';
import { polls } from '../schema/live.ts';

export type PollState = Omit<typeof polls.$inferSelect, 'feed'>;

const FEED = 'edgar';

/** Undefined if the feed has never been polled. */
export async function loadPollState(db: Queries): Promise<PollState | undefined> {
  return (await db.select().from(polls))[0];
}

export async function storePollState(db: Queries, change: Partial<PollState>): Promise<void> {
  await db
    .insert(polls)
    .values({ feed: FEED, ...change })
    .onConflictDoUpdate({ target: polls.feed, set: change });
}
