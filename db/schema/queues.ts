import { sql } from 'drizzle-orm';
import {
  boolean,
  doublePrecision,
  index,
  integer,
  jsonb,
  primaryKey,
  text,
  unique,
  uuid,
} from 'drizzle-orm/pg-core';
import type { ModelOffer } from '../../core/setup.ts';

import { bigId, moment, tribunal } from './columns.ts';
import { runId, setupHash } from './record.ts';

/** Unfinished work. A task is deleted in the transaction that stores its result. */
export const tasks = tribunal.table(
  'tasks',
  {
    id: bigId().primaryKey().generatedAlwaysAsIdentity(),
    /** Set for `ingest` and `prices`. Any other task serves every run that has its disclosure. */
    run: runId(),
    /** A disclosure; for `ingest`, a member's position; for `prices`, 0. */
    subject: bigId().notNull(),
    stage: text().$type<string>().notNull(),
    /** What the result is keyed by: the set-up's hash, FinBERT's hash, an accession number or a ticker. */
    spec: text().notNull(),
    setup: setupHash().notNull(),
    queue: text().notNull(),
    /** Shared by agents with one model and one prompt prefix, which one worker answers in turn. */
    cohort: text(),
    /** Live work, and work that has been started once, goes to the front of its queue. */
    urgent: boolean().notNull().default(false),
    state: text().$type<'ready' | 'failed'>().notNull().default('ready'),
    tries: integer().notNull().default(0),
    /** A back-off, or the end of the claim that `claimedBy` keeps renewing. */
    notBefore: moment().notNull().defaultNow(),
    claimedBy: uuid(),
    error: text(),
    /** It has failed before, and was given new tries. */
    retried: boolean().notNull().default(false),
    /** How often a worker fell silent while holding it, and whether the latest claim had the process to itself. */
    lapses: integer().notNull().default(0),
    ranAlone: boolean().notNull().default(false),
    /** One of its calls has been left to a provider's batch API. */
    batched: boolean().notNull().default(false),
  },
  (table) => [
    unique('tasks_once').on(table.subject, table.spec, table.stage, table.run).nullsNotDistinct(),
    index('tasks_queue').on(table.queue, table.state, table.urgent, table.id),
    index('tasks_run').on(table.run, table.stage, table.state).where(sql`run is not null`),
    index('tasks_accession').on(table.spec).where(sql`stage = 'ingest'`),
  ],
);

/** Which queues have a worker now, and what outage holds that worker up. */
export const workers = tribunal.table(
  'workers',
  {
    id: uuid().notNull(),
    queue: text().notNull(),
    stage: text().$type<string>().notNull(),
    /** The host's name and the process's number. */
    host: text().notNull(),
    /** False for a command that works only until its own run ends. */
    resident: boolean().notNull(),
    /** The model that it serves, so that a command elsewhere can freeze a set-up without having the model. */
    offer: jsonb().$type<ModelOffer>(),
    outage: text(),
    /** Tasks finished a second, over the last minute. */
    rate: doublePrecision().notNull(),
    aliveUntil: moment().notNull(),
  },
  (table) => [primaryKey({ columns: [table.queue, table.id] })],
);

/** One rate limit and one pause for each outside service, shared by all hosts. */
export const gates = tribunal.table('gates', {
  name: text().primaryKey(),
  nextTurn: moment().notNull().defaultNow(),
  pausedUntil: moment().notNull().defaultNow(),
  cause: text(),
});
