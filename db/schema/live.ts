import { sql } from 'drizzle-orm';
import { bigint, boolean, date, index, integer, jsonb, primaryKey, text } from 'drizzle-orm/pg-core';
import type { FeedState, RoundKind, SignalStatus } from '../../core/schedule.ts';
import type { NoTradeReason, Side } from '../../core/trading/positions.ts';
import { moment, tribunal } from './columns.ts';
import { runId } from './record.ts';

/** One look at the feed, or all the polls between two opens. What it finds becomes the live run of the same name. */
export const rounds = tribunal.table(
  'rounds',
  {
    id: integer().primaryKey().generatedAlwaysAsIdentity(),
    name: text().notNull().unique(),
    kind: text().$type<RoundKind>().notNull(),
    dueAt: moment().notNull(),
    /** Of the latest try, or the latest poll that changed it. */
    startedAt: moment().notNull(),
    /** The filing dates that it covers on EDGAR. `through` becomes the cursor once the feed is `read`. */
    since: date(),
    through: date(),
    feed: text().$type<FeedState>().notNull(),
    feedCause: text(),
    notices: text().array().notNull().default([]),
    tries: integer().notNull(),
    /** What the latest signal said, and the ids of its rows. */
    signal: text().$type<SignalStatus>(),
    signalCause: text(),
    signalled: text().array().notNull().default([]),
    /** False while the signal's files lag behind the record. */
    written: boolean().notNull().default(false),
    /** When to see whether the signal has changed. Null once it cannot. */
    lookAt: moment(),
  },
  (table) => [index('rounds_open').on(table.lookAt).where(sql`look_at is not null`)],
);

/** The webhook's outbox. Its address and secret are the process's own. */
export const deliveries = tribunal.table(
  'deliveries',
  {
    id: bigint({ mode: 'number' }).primaryKey().generatedAlwaysAsIdentity(),
    round: integer()
      .notNull()
      .references(() => rounds.id),
    body: text().notNull(),
    state: text().$type<'pending' | 'delivered' | 'abandoned'>().notNull().default('pending'),
    tries: integer().notNull().default(0),
    error: text(),
    createdAt: moment().notNull(),
    notBefore: moment().notNull(),
  },
  (table) => [
    index('deliveries_round').on(table.round),
    index('deliveries_pending').on(table.id).where(sql`state = 'pending'`),
  ],
);

/** The files of a watched folder that have been read, each with its size and time of change then. */
export const watchedFiles = tribunal.table('watched_files', {
  path: text().primaryKey(),
  stamp: text().notNull(),
});

/** When a round's row was seen and signalled. Any round but a poll's sees all its rows as its run begins. */
export const sightings = tribunal.table(
  'sightings',
  {
    run: runId().notNull(),
    position: integer().notNull(),
    seenAt: moment().notNull(),
    signalledAt: moment(),
  },
  (table) => [primaryKey({ columns: [table.run, table.position] })],
);

/** What the desk was told to hold of a firm on a trading day. It never changes after that day's open. */
export const positions = tribunal.table(
  'positions',
  {
    date: date().notNull(),
    ticker: text().notNull(),
    side: text().$type<Side>().notNull(),
    reason: text().$type<NoTradeReason>(),
    /** The member that decided it. */
    run: runId().notNull(),
    position: integer().notNull(),
    /** Its line of the file, by column. */
    cells: jsonb().$type<Record<string, string | number | null>>().notNull(),
    revision: integer().notNull(),
    updatedAt: moment().notNull(),
  },
  (table) => [primaryKey({ columns: [table.date, table.ticker] })],
);

/** How far EDGAR's latest filings have been read. It has one row, from the first poll on. */
export const polls = tribunal.table('polls', {
  feed: text().primaryKey(),
  /** The end of the last poll that read all it had to. */
  readAt: moment(),
  /** The newest acceptance time that such a poll has met. */
  newestAt: moment(),
  /** What was accepted before this was too late to trade when polling began, and is left to the timed rounds. */
  since: moment(),
});
