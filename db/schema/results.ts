import { sql } from 'drizzle-orm';
import {
  boolean,
  doublePrecision,
  index,
  integer,
  json,
  jsonb,
  primaryKey,
  text,
  unique,
  uuid,
} from 'drizzle-orm/pg-core';
import type { Cut, Flag } from '../../core/disclosure/disclosure.ts';
import type { Sample } from '../../core/evaluation/split.ts';
import type {
  Agent,
  ConfidenceSource,
  Label,
  LabelProbabilities,
  Reply,
  Tone,
} from '../../core/judgment/judgment.ts';

import { moment, tribunal } from './columns.ts';
import { aggregators, disclosureId, finberts, setupHash, textHash } from './record.ts';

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

/**
 * Keyed by the input, prompt, model and decoding settings. The first insert stands. One that is no true
 * answer has `-provisional` after its key, so that no question finds it.
 */
export const answers = tribunal.table(
  'answers',
  {
    key: text().primaryKey(),
    label: text().$type<Label>().notNull(),
    confidence: doublePrecision().notNull(),
    confidenceSource: text().$type<ConfidenceSource>().notNull(),
    /** Null until some run asks for it. */
    rationale: text(),
    probabilities: jsonb().$type<LabelProbabilities>().notNull(),
    // Not jsonb, which refuses the NUL and half characters that a raw reply may hold.
    replies: json().$type<Reply[]>().notNull(),
    createdAt: moment().notNull().defaultNow(),
  },
  (table) => [index('answers_unexplained').on(table.key).where(sql`rationale is null`)],
);

export const judgments = tribunal.table(
  'judgments',
  {
    disclosure: disclosureId().notNull(),
    setup: setupHash().notNull(),
    agent: text().$type<Agent>().notNull(),
    /** Null where the disclosure lacks the part that the agent reads. */
    answer: text().references(() => answers.key),
  },
  (table) => [
    primaryKey({ columns: [table.disclosure, table.setup, table.agent] }),
    index('judgments_provisional').on(table.setup, table.disclosure).where(sql`answer like '%-provisional'`),
  ],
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
    /** Of an earnings call, the tone of each part that it has. */
    parts: jsonb().$type<Partial<Record<'remarks' | 'questions' | 'answers', number>>>(),
  },
  (table) => [primaryKey({ columns: [table.text, table.finbert] })],
);

/** FinBERT's score of each sentence, so that no document, host or run has it scored again. */
export const sentenceTones = tribunal.table('sentence_tones', {
  /** A hash of the FinBERT and the sentence. A large backfill has millions of rows, so they are kept narrow. */
  key: uuid().primaryKey(),
  /** Positive, neutral and negative, for each piece in turn. */
  probabilities: doublePrecision().array().notNull(),
  /** Null unless the sentence was too long for the model. */
  pieces: text().array(),
});

/** Never changed, and removed only with a provisional judgment that it rests on. With no aggregator it is the confidence vote, which every scored disclosure has. */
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
