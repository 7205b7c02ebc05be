import { sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  jsonb,
  pgSchema,
  primaryKey,
  text,
  timestamp,
  unique,
  uniqueIndex,
  uuid,
} from 'drizzle-orm/pg-core';
import type { Cut, Disclosure, Flag, Source, TickerSource } from '../core/disclosure/disclosure.ts';
import type {
  Agent,
  ConfidenceSource,
  Label,
  LabelProbabilities,
  Reply,
  Tone,
} from '../core/judgment/judgment.ts';
import type { Outcomes, Target } from '../core/market/target.ts';
import type { ModelSpec, Setup } from '../core/setup.ts';
import type { Stage } from '../core/stage.ts';

/** A schema of its own, so that the record can share a database with a desk's other tables. */
export const tribunal = pgSchema('tribunal');

const bigId = () => bigint({ mode: 'number' });
const moment = () => timestamp({ withTimezone: true });
const textHash = () => text().references(() => texts.hash);
const disclosureId = () => bigId().references(() => disclosures.id);
const setupHash = () => text().references(() => setups.hash);

/** Sources, cleaned texts and the agents' inputs, each stored once. */
export const texts = tribunal.table('texts', {
  hash: text().primaryKey(),
  body: text().notNull(),
});

/** Unique by content, so a corrected file is a new disclosure and never inherits stale judgments. */
export const disclosures = tribunal.table('disclosures', {
  id: bigId().primaryKey().generatedAlwaysAsIdentity(),
  key: text().notNull().unique(),
  accession: text(),
  cik: bigId(),
  releasedAt: moment().notNull(),
  form: text(),
  items: text().array().notNull(),
  format: text().$type<Source['format']>().notNull(),
  source: textHash().notNull(),
});

export const setups = tribunal.table('setups', {
  hash: text().primaryKey(),
  spec: jsonb().$type<Setup>().notNull(),
});

export const finberts = tribunal.table('finberts', {
  hash: text().primaryKey(),
  spec: jsonb().$type<ModelSpec>().notNull(),
});

export const runs = tribunal.table('runs', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  /** A hash of the inputs, the set-up and FinBERT: the same three resume the same run. */
  key: text().notNull().unique(),
  /** A hash of the inputs and the flags as typed, which finds the run again when no model can be reached. */
  request: text().notNull(),
  setup: setupHash().notNull(),
  finbert: text().references(() => finberts.hash),
  imported: boolean().notNull().default(false),
  /** The command that waits for the run renews this, so the work stops however that command ends. */
  attendedUntil: moment().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** Every row that a run found. The id, security and returns are the run's own: another run may differ. */
export const members = tribunal.table(
  'members',
  {
    run: integer()
      .notNull()
      .references(() => runs.id),
    position: integer().notNull(),
    origin: text().notNull(),
    publicId: text(),
    disclosure: disclosureId(),
    excludedReason: text(),
    ticker: text(),
    tickerSource: text().$type<TickerSource>(),
    permno: bigId(),
    flags: text().array().$type<Flag[]>().notNull().default([]),
    ownReturn: jsonb().$type<Disclosure['ownReturn']>(),
    outcomes: jsonb().$type<Outcomes>(),
  },
  (table) => [
    primaryKey({ columns: [table.run, table.position] }),
    uniqueIndex('members_public_id').on(table.run, table.publicId).where(sql`excluded_reason is null`),
    index('members_disclosure').on(table.disclosure, table.run),
  ],
);

/** Unfinished work. A task is deleted in the transaction that stores its result. */
export const tasks = tribunal.table(
  'tasks',
  {
    id: bigId().primaryKey().generatedAlwaysAsIdentity(),
    subject: bigId().notNull(),
    stage: text().$type<Stage>().notNull(),
    /** The hash that the result is keyed by: FinBERT's for that stage, else the set-up's. */
    spec: text().notNull(),
    setup: setupHash().notNull(),
    queue: text().notNull(),
    /** Shared by agents with one model and one prompt prefix, which one worker answers in turn. */
    cohort: text(),
    state: text().$type<'ready' | 'failed'>().notNull().default('ready'),
    tries: integer().notNull().default(0),
    /** A back-off, or the end of the claim that `claimedBy` keeps renewing. */
    notBefore: moment().notNull().defaultNow(),
    claimedBy: uuid(),
    error: text(),
  },
  (table) => [
    unique('tasks_once').on(table.subject, table.spec, table.stage),
    index('tasks_ready').on(table.queue, table.id).where(sql`state = 'ready'`),
  ],
);

/** Which queues have a worker now, and what outage holds that worker up. */
export const workers = tribunal.table(
  'workers',
  {
    id: uuid().notNull(),
    queue: text().notNull(),
    outage: text(),
    aliveUntil: moment().notNull(),
  },
  (table) => [primaryKey({ columns: [table.queue, table.id] })],
);

/** A disclosure cleaned (`text`) and fitted to a set-up's budget (`input`). Both are null when it has no words. */
export const readings = tribunal.table(
  'readings',
  {
    disclosure: disclosureId().notNull(),
    setup: setupHash().notNull(),
    text: textHash(),
    input: textHash(),
    flags: text().array().$type<Flag[]>().notNull(),
    cut: jsonb().$type<Cut>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.disclosure, table.setup] })],
);

/** Keyed by the input, prompt, model and decoding settings. The first insert stands. */
export const answers = tribunal.table('answers', {
  key: text().primaryKey(),
  label: text().$type<Label>().notNull(),
  confidence: doublePrecision().notNull(),
  confidenceSource: text().$type<ConfidenceSource>().notNull(),
  rationale: text().notNull(),
  probabilities: jsonb().$type<LabelProbabilities>().notNull(),
  // Not jsonb, which refuses the NUL and half characters that a raw reply may hold.
  replies: json().$type<Reply[]>().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

export const judgments = tribunal.table(
  'judgments',
  {
    disclosure: disclosureId().notNull(),
    setup: setupHash().notNull(),
    agent: text().$type<Agent>().notNull(),
    answer: text()
      .notNull()
      .references(() => answers.key),
  },
  (table) => [primaryKey({ columns: [table.disclosure, table.setup, table.agent] })],
);

/** Keyed by the cleaned text and not by a set-up, so that a new prompt or agent model keeps it. */
export const tones = tribunal.table(
  'tones',
  {
    text: textHash().notNull(),
    finbert: text()
      .notNull()
      .references(() => finberts.hash),
    label: text().$type<Label>().notNull(),
    tone: doublePrecision().notNull(),
    counts: jsonb().$type<Tone['counts']>().notNull(),
  },
  (table) => [primaryKey({ columns: [table.text, table.finbert] })],
);

export const aggregators = tribunal.table('aggregators', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  /** A hash of the fit and of its rows' samples, so that fitting the same rows again stores nothing. */
  key: text().notNull().unique(),
  run: integer()
    .notNull()
    .references(() => runs.id),
  setup: setupHash().notNull(),
  target: text().$type<Target>().notNull(),
  model: jsonb().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** Insert only. With no aggregator it is the confidence vote, which every scored disclosure has. */
export const predictions = tribunal.table(
  'predictions',
  {
    disclosure: disclosureId().notNull(),
    setup: setupHash().notNull(),
    aggregator: integer().references(() => aggregators.id),
    sample: text().$type<'train' | 'dev' | 'test' | 'later'>().notNull(),
    probability: doublePrecision(),
    up: boolean().notNull(),
    madeAt: moment().notNull().defaultNow(),
  },
  (table) => [
    unique('predictions_once').on(table.disclosure, table.setup, table.aggregator).nullsNotDistinct(),
  ],
);
