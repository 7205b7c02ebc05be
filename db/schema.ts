import { sql } from 'drizzle-orm';
import {
  type AnyPgColumn,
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
  uuid,
} from 'drizzle-orm/pg-core';
import type { Aggregator } from '../core/aggregator/aggregator.ts';
import type { Cut, Disclosure, Flag, Source, TickerSource } from '../core/disclosure/disclosure.ts';
import type { Sample } from '../core/evaluation/split.ts';
import type {
  Agent,
  ConfidenceSource,
  Label,
  LabelProbabilities,
  Reply,
  Tone,
} from '../core/judgment/judgment.ts';
import type { Outcomes, Target } from '../core/market/target.ts';
import type { FitRecord, Pricing, RunKind, RunState } from '../core/run.ts';
import type { ModelOffer, ModelSpec, Setup } from '../core/setup.ts';
import type { Stage } from '../core/stage.ts';

/** A schema of its own, so that the record can share a database with a desk's other tables. */
export const tribunal = pgSchema('tribunal');

const bigId = () => bigint({ mode: 'number' });
const moment = () => timestamp({ withTimezone: true });
const textHash = () => text().references(() => texts.hash);
const disclosureId = () => bigId().references(() => disclosures.id);
const runId = () => integer().references(() => runs.id);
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

/** One `run`, one backfill, or one round of live scoring. */
export const runs = tribunal.table('runs', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  name: text().notNull().unique(),
  kind: text().$type<RunKind>().notNull(),
  /** A hash of the inputs, the set-up and FinBERT: the same three resume the same run. */
  key: text().notNull().unique(),
  /** A hash of the inputs and the flags as typed, which finds the run again when no model can be reached. */
  request: text(),
  setup: setupHash().notNull(),
  finbert: text().references(() => finberts.hash),
  whyNoFinbert: text(),
  target: text().$type<Target>().notNull(),
  /** A live run's predictions come from the aggregator that was promoted when it began. */
  aggregator: integer().references((): AnyPgColumn => aggregators.id),
  /** Null when no provider is asked for prices. */
  pricing: jsonb().$type<Pricing>(),
  /** `FilingRules` as JSON, for a run that downloads from EDGAR. */
  filingRules: textHash(),
  state: text().$type<RunState>().notNull().default('active'),
  imported: boolean().notNull().default(false),
  /** What could not be listed. A run with a gap is incomplete. */
  gaps: text().array().notNull().default([]),
  notices: text().array().notNull().default([]),
  /** A command that waits for its run renews this, so the work stops however that command ends. Null: no end. */
  attendedUntil: moment(),
  createdAt: moment().notNull().defaultNow(),
});

/**
 * Every row that a run found. The id, security and returns are the run's own: another run may differ.
 * A row with neither a disclosure nor a reason is a filing that is still to be downloaded.
 */
export const members = tribunal.table(
  'members',
  {
    run: runId().notNull(),
    position: integer().notNull(),
    origin: text().notNull(),
    publicId: text(),
    disclosure: disclosureId(),
    excludedReason: text(),
    /** The firm that EDGAR listed the filing under. */
    listedCik: bigId(),
    ticker: text(),
    tickerSource: text().$type<TickerSource>(),
    tickerThen: text(),
    /** What a price provider calls the security today. Null where that name now means another firm. */
    providerTicker: text(),
    permno: bigId(),
    /** The disclosure's, so that an index gives the run's period. */
    releasedAt: moment(),
    flags: text().array().$type<Flag[]>().notNull().default([]),
    ownReturn: jsonb().$type<Disclosure['ownReturn']>(),
    outcomes: jsonb().$type<Outcomes>(),
  },
  (table) => [
    primaryKey({ columns: [table.run, table.position] }),
    index('members_public_id').on(table.publicId, table.run),
    index('members_disclosure').on(table.disclosure, table.run),
    index('members_released').on(table.run, table.releasedAt),
    index('members_ticker').on(table.ticker),
    index('members_provider_ticker')
      .on(table.run, table.providerTicker)
      .where(sql`provider_ticker is not null`),
  ],
);

/** What EDGAR has sent, so that no filing is fetched twice. A user's file, which may be edited, never counts. */
export const downloads = tribunal.table('downloads', {
  accession: text().primaryKey(),
  disclosure: disclosureId().notNull(),
});

/** Unfinished work. A task is deleted in the transaction that stores its result. */
export const tasks = tribunal.table(
  'tasks',
  {
    id: bigId().primaryKey().generatedAlwaysAsIdentity(),
    /** Set for `ingest` and `prices`. Any other task serves every run that has its disclosure. */
    run: runId(),
    /** A disclosure; for `ingest`, a member's position; for `prices`, 0. */
    subject: bigId().notNull(),
    stage: text().$type<Stage>().notNull(),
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
    stage: text().$type<Stage>().notNull(),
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
  (table) => [
    primaryKey({ columns: [table.disclosure, table.setup] }),
    index('readings_empty').on(table.setup, table.disclosure).where(sql`text is null`),
  ],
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
  /** The names of the runs that it was fitted on. */
  runs: text().array().notNull(),
  setup: setupHash().notNull(),
  target: text().$type<Target>().notNull(),
  model: jsonb().$type<Aggregator>().notNull(),
  record: jsonb().$type<FitRecord>().notNull(),
  createdAt: moment().notNull().defaultNow(),
});

/** The latest promotion that has not been withdrawn names the aggregator in service. */
export const promotions = tribunal.table('promotions', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  aggregator: integer()
    .notNull()
    .references(() => aggregators.id),
  promotedAt: moment().notNull().defaultNow(),
  withdrawnAt: moment(),
});

/** Insert only. With no aggregator it is the confidence vote, which every scored disclosure has. */
export const predictions = tribunal.table(
  'predictions',
  {
    disclosure: disclosureId().notNull(),
    setup: setupHash().notNull(),
    aggregator: integer().references(() => aggregators.id),
    sample: text().$type<Sample | 'live'>().notNull(),
    probability: doublePrecision(),
    up: boolean().notNull(),
    madeAt: moment().notNull().defaultNow(),
    /** The disclosure's, so that indexes give predictions in order of release. */
    releasedAt: moment().notNull(),
  },
  (table) => [
    unique('predictions_once').on(table.disclosure, table.setup, table.aggregator).nullsNotDistinct(),
    index('predictions_released').on(table.releasedAt, table.disclosure),
    index('predictions_version')
      .on(table.aggregator, table.releasedAt, table.disclosure)
      .where(sql`aggregator is not null`),
    index('predictions_sample')
      .on(table.sample, table.releasedAt, table.disclosure)
      .where(sql`sample <> 'later'`),
  ],
);
