import { sql } from 'drizzle-orm';
import {
  type AnyPgColumn,
  boolean,
  index,
  integer,
  json,
  jsonb,
  primaryKey,
  text,
} from 'drizzle-orm/pg-core';
import type { Aggregator } from '../../core/aggregator/aggregator.ts';
import type { Disclosure, Flag, Problem, Source, TickerSource } from '../../core/disclosure/disclosure.ts';
import type { SplitPart } from '../../core/evaluation/split.ts';
import type { Terms } from '../../core/judgment/terms.ts';
import type { Outcomes, Target } from '../../core/market/target.ts';
import type { Join } from '../../core/report/controls.ts';
import type { FitRecord, Pricing, RunKind, RunState } from '../../core/run.ts';
import type { ModelSpec, Setup } from '../../core/setup.ts';

import { bigId, bytes, moment, tribunal } from './columns.ts';

export const textHash = () => text().references(() => texts.hash);
export const disclosureId = () => bigId().references(() => disclosures.id);
export const runId = () => integer().references(() => runs.id);
export const setupHash = () => text().references(() => setups.hash);

/** Filings and texts as they came, each stored once, packed with Brotli. */
export const sources = tribunal.table('sources', {
  hash: text().primaryKey(),
  body: bytes().notNull(),
});

/** Cleaned texts and the agents' inputs, each stored once. */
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
  source: text()
    .notNull()
    .references(() => sources.hash),
});

export const setups = tribunal.table('setups', {
  hash: text().primaryKey(),
  spec: jsonb().$type<Setup>().notNull(),
});

/** The terms of each model on a server. A set-up names them through its model's `variant`. */
export const modelTerms = tribunal.table(
  'model_terms',
  {
    /** A hash of the model's spec, without its variant. */
    model: text().notNull(),
    variant: integer().notNull(),
    // Not jsonb, which would reorder the keys of the reply's schema.
    terms: json().$type<Terms>().notNull(),
    /** The context that the latest probe found, where that was under `probedTokens`. */
    contextTokens: integer(),
    probedTokens: integer().notNull(),
    settledAt: moment().notNull().defaultNow(),
    usedAt: moment().notNull().defaultNow(),
  },
  (table) => [primaryKey({ columns: [table.model, table.variant] })],
);

export const finberts = tribunal.table('finberts', {
  hash: text().primaryKey(),
  spec: jsonb().$type<ModelSpec>().notNull(),
});

/** One `run`, one backfill, or one round of live scoring. */
export const runs = tribunal.table('runs', {
  id: integer().primaryKey().generatedAlwaysAsIdentity(),
  name: text().notNull().unique(),
  kind: text().$type<RunKind>().notNull(),
  /** A hash of the inputs, the set-up, FinBERT and the target: the same four resume the same run. */
  key: text().notNull().unique(),
  /** A hash of the inputs and the flags as typed, which finds the run again when no model can be reached. */
  request: text(),
  setup: setupHash().notNull(),
  finbert: text().references(() => finberts.hash),
  whyNoFinbert: text(),
  target: text().$type<Target>().notNull(),
  /** False lets each reply stop after its label. */
  rationales: boolean().notNull().default(true),
  /** A live run's predictions come from the aggregator that was promoted when it began. */
  aggregator: integer().references((): AnyPgColumn => aggregators.id),
  /** Any other run's come from the aggregator that was fitted to it. With neither, they are the vote. */
  fit: integer().references((): AnyPgColumn => aggregators.id),
  /** Above 0 while it is to be fitted once its work ends. A count, so that a request during a fit is not lost. */
  fitRequests: integer().notNull().default(0),
  /** Null when no provider is asked for prices. */
  pricing: jsonb().$type<Pricing>(),
  /** `FilingRules` as JSON, for a run that downloads from EDGAR. */
  filingRules: textHash(),
  /** The firms, dates and forms that it asked EDGAR for, as JSON, so that they can be listed again. */
  filingQuery: textHash(),
  /** The evaluation's settings, word list and windows as JSON, so that a later report or export agrees with the first. */
  analysis: textHash(),
  /** How its members' controls were joined. */
  controls: jsonb().$type<Join>(),
  state: text().$type<RunState>().notNull().default('active'),
  /** Why a worker paused it, to stop the spending. Null when it is active, or was paused by a user. */
  halted: text(),
  imported: boolean().notNull().default(false),
  /** Rises whenever returns or controls are stored, so that a kept report can tell that it is old. */
  pricings: integer().notNull().default(0),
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
    /** What its file or EDGAR's list says, to name a row that has no disclosure. */
    written: jsonb().$type<Pick<Problem, 'ticker' | 'date'>>(),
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
    /** The input's other columns, unchanged and in their order. */
    columns: json().$type<Record<string, string>>(),
    /** The columns that a file of controls added. Null if none of its rows matched. */
    controls: json().$type<Record<string, string>>(),
    /** By an aggregator's version: the controls that it read, where others have replaced them since. */
    replacedControls: jsonb().$type<Record<string, Record<string, string>>>(),
    outcomes: jsonb().$type<Outcomes>(),
    /** The ticker behind the outcomes' benchmark returns. */
    benchmark: text(),
    /** Its name in `daily_returns`: a ticker's key, or `#` and a PERMNO. */
    security: text(),
    /** Its part of the split, while its run has no aggregator. Null is `later`. */
    sample: text().$type<SplitPart>(),
    /** Its rationales were asked for, though its run goes without. */
    rationales: boolean().notNull().default(false),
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

/** A run's close-to-close returns of each security and of its benchmark, from which any window is worked out. */
export const dailyReturns = tribunal.table(
  'daily_returns',
  {
    run: runId().notNull(),
    security: text().notNull(),
    firstDate: text().notNull(),
    lastDate: text().notNull(),
    /** A little-endian double for each calendar day. NaN is unknown. */
    returns: bytes().notNull(),
  },
  (table) => [primaryKey({ columns: [table.run, table.security] })],
);

/** What EDGAR has sent, so that no filing is fetched twice. A user's file, which may be edited, never counts. */
export const downloads = tribunal.table('downloads', {
  accession: text().primaryKey(),
  disclosure: disclosureId().notNull(),
  /** Which exhibits were kept of it. A copy that lacks some that are read today is fetched again. */
  keptVersion: integer().notNull().default(1),
});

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
