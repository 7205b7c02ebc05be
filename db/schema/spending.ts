import { sql } from 'drizzle-orm';
import {
  boolean,
  date,
  doublePrecision,
  index,
  integer,
  json,
  text,
  unique,
  uuid,
} from 'drizzle-orm/pg-core';

import { bigId, moment, tribunal } from './columns.ts';
import { runId, textHash } from './record.ts';

const charge = () => ({
  /** The process that made the calls. With rows of its own, it never waits for another's. */
  meter: uuid().notNull(),
  /** In New York, when the calls began. */
  day: date().notNull(),
  /** Null for calls that served no run, such as a worker's first probes. No foreign key, which would lock the run's row for each call. */
  run: integer(),
  model: text().notNull(),
  batched: boolean().notNull(),
  /** The model's full prices at the time, if it had any. */
  inputPrice: doublePrecision(),
  outputPrice: doublePrecision(),
  calls: integer().notNull(),
  estimatedCalls: integer().notNull(),
  promptTokens: bigId().notNull(),
  replyTokens: bigId().notNull(),
});

/** Running totals of the calls that have ended. */
export const ledger = tribunal.table('ledger', charge(), (table) => [
  unique('ledger_once')
    .on(table.meter, table.day, table.run, table.model, table.batched, table.inputPrice, table.outputPrice)
    .nullsNotDistinct(),
  index('ledger_run').on(table.run),
  index('ledger_day').on(table.day),
]);

/** The most that a call or a batch can cost, stored before it is sent. That of a killed worker stays, as spent. */
export const reservations = tribunal.table('reservations', {
  id: uuid().primaryKey(),
  ...charge(),
  /** It is in flight while this worker lives, and no later than `until`. A batch has neither. */
  worker: uuid(),
  until: moment(),
});

/** The prices that were last given for each model. */
export const modelPrices = tribunal.table('model_prices', {
  model: text().primaryKey(),
  inputPrice: doublePrecision().notNull(),
  outputPrice: doublePrecision().notNull(),
});

/** One row, or none. */
export const dailyLimit = tribunal.table('daily_limit', {
  only: boolean().primaryKey().default(true),
  dollars: doublePrecision().notNull(),
});

/** How a run pays. One without a row has no limit, and makes ordinary calls. */
export const runPayments = tribunal.table('run_payments', {
  run: runId().primaryKey(),
  maxCost: doublePrecision(),
  batch: boolean().notNull().default(false),
  /** The most prompt tokens that the provider queues for one model. */
  batchTokens: bigId(),
});

/** A batch that is on its way to a provider, or with it. It has its reservation's id, which the provider is told too. */
export const batches = tribunal.table('batches', {
  id: uuid().primaryKey(),
  run: runId().notNull(),
  /** A hash of the model's spec. */
  model: text().notNull(),
  address: text().notNull(),
  requests: integer().notNull(),
  queuedTokens: bigId().notNull(),
  /** Both are set just before the provider is asked to create it. From then on it may exist there. */
  inputFile: text(),
  offeredAt: moment(),
  providerId: text(),
});

/** A call that goes by batch: unsent, then in a `batch`, then answered. It is kept while a task may need its reply. */
export const batchRequests = tribunal.table(
  'batch_requests',
  {
    /** A hash of the request, and of whether it is a second try. */
    key: text().primaryKey(),
    position: bigId().notNull().generatedAlwaysAsIdentity(),
    run: integer().notNull(),
    model: text().notNull(),
    // Not jsonb, which would reorder the keys of the reply's schema.
    request: json().$type<{ settings: Record<string, unknown>; before: string; after: string }>().notNull(),
    text: textHash().notNull(),
    bytes: integer().notNull(),
    /** The most that it can be billed for. */
    promptTokens: integer().notNull(),
    replyTokens: integer().notNull(),
    /** The tasks that wait for its reply, and the last that read it. */
    tasks: bigId().array().notNull(),
    readBy: bigId(),
    batch: uuid(),
    /** Its HTTP status and body, as JSON. */
    reply: text(),
    /** Set once `readBy` has found the reply of no use, to the lapses that this task then had. */
    unusableAt: integer(),
    /** Its tasks have been made due since it was answered. */
    woken: boolean().notNull().default(false),
    changedAt: moment().notNull().defaultNow(),
  },
  (table) => [
    index('batch_requests_batch').on(table.batch).where(sql`batch is not null`),
    index('batch_requests_unsent')
      .on(table.model, table.run, table.position)
      .where(sql`batch is null and reply is null`),
    index('batch_requests_answered').on(table.model).where(sql`reply is not null and not woken`),
  ],
);
