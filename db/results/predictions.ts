import { type SQL, sql } from 'drizzle-orm';
import type { Aggregator } from '../../core/aggregator/aggregator.ts';
import type { Dictionary } from '../../core/evaluation/dictionary.ts';
import type { Sample } from '../../core/evaluation/split.ts';
import type { Release } from '../../core/market/returns.ts';
import type { DayTarget } from '../../core/market/target.ts';
import {
  type Answers,
  answersOf,
  type Roster,
  rosterOf,
  type StoredAnswers,
} from '../../core/panel/roster.ts';
import type { FullRow } from '../../core/report/columns.ts';
import { type Queries, rowsOf } from '../database.ts';
import type { Specs } from '../runs/setups.ts';
import { loadTexts } from '../runs/texts.ts';
import { aggregators, disclosures, members, runs } from '../schema/record.ts';
import { predictions, readings, tones } from '../schema/results.ts';
import { type SourcedRecord, sourcesOf } from './aggregators.ts';
import { loadAnalysis } from './analyses.ts';
import { type Subject, subjectList } from './readings.ts';
import { storedAnswers } from './row-answers.ts';

export type NewPrediction = Omit<typeof predictions.$inferInsert, 'releasedAt'>;

/** The first prediction of a disclosure by an aggregator stands for good. */
export async function storePredictions(db: Queries, rows: NewPrediction[]): Promise<void> {
  await db.execute(sql`
    insert into ${predictions} (disclosure, setup, aggregator, sample, probability, up, made_at, released_at)
    select disclosure, setup, aggregator, sample, probability, up, coalesce("madeAt", now()),
      (select released_at from ${disclosures} where id = disclosure)
    from json_to_recordset(${JSON.stringify(rows)})
      fresh(disclosure bigint, setup text, aggregator int, sample text, probability float8, up bool, "madeAt" timestamptz)
    on conflict do nothing`);
}

/** A live run's wish for a prediction. Without a promoted aggregator, `version` and `model` are null. */
export interface LiveWish extends Release, Pick<FullRow, 'finbertTone' | 'finbertParts' | 'columns'> {
  version: number | null;
  model: Aggregator | null;
  target: DayTarget;
  features: string[];
  /** The word list that the aggregator was fitted with, if it reads such a tone. */
  dictionary: Dictionary | undefined;
}

export interface Case extends Answers {
  roster: Roster;
  /** Only those that have the FinBERT tone which their aggregator needs. */
  live: LiveWish[];
  /** The cleaned text, where a wish has a word list. */
  text: string;
}

/** Whether the aggregator of `run` reads a FinBERT tone that the reading `r` does not have yet. */
export function awaitsTone(run: SQL): SQL {
  return sql`exists (
    select from ${aggregators} fit where fit.id = ${run}.aggregator and fit.record #>> '{sources,finbert}' is not null
      and not ${isToned(sql`${run}.finbert`)})`;
}

/** Whether this FinBERT is done with the reading `r`. A filing has no parts to wait for. */
export function isToned(finbert: SQL): SQL {
  return sql`exists (
    select from ${tones} t where t.text = r.text and t.finbert = ${finbert}
      and (t.parts is not null or (select format = 'submission' from ${disclosures} where id = r.disclosure)))`;
}

type StoredWish = Omit<LiveWish, 'features' | 'dictionary'> & { record: SourcedRecord | null };

export async function loadCases(db: Queries, subjects: Subject[], specs: Specs): Promise<Case[]> {
  const rows = await rowsOf<{ setup: string; text: string; answers: StoredAnswers; live: StoredWish[] }>(
    db,
    sql`
      select asked.setup, r.text, ${storedAnswers(sql`asked.disclosure`, sql`asked.setup`)} as answers, (
        select coalesce(json_agg(json_build_object(
          'version', a.id, 'model', a.model, 'record', a.record, 'target', run.target, 'form', d.form,
          'flags', m.flags, 'columns', m.columns, 'finbertTone', tone.tone, 'finbertParts', tone.parts,
          'releasedAt', extract(epoch from d.released_at) * 1000) order by run.id), '[]')
        from ${members} m
        join ${runs} run on run.id = m.run and run.kind = 'live' and run.setup = asked.setup
        join ${disclosures} d on d.id = m.disclosure
        left join ${aggregators} a on a.id = run.aggregator
        left join ${tones} tone on tone.text = r.text and tone.finbert = run.finbert
        where m.disclosure = asked.disclosure and not ${awaitsTone(sql`run`)}) as live
      from ${subjectList(subjects)} left join ${readings} r using (disclosure, setup) order by position`,
  );
  const listsOf = ({ live }: { live: StoredWish[] }): string[] =>
    live.flatMap((wish) => sourcesOf(wish).dictionary ?? []);
  const dictionaries = new Map<string | null, Dictionary | undefined>();
  for (const hash of new Set(rows.flatMap(listsOf)))
    dictionaries.set(hash, (await loadAnalysis(db, hash)).dictionary);
  const counted = rows.flatMap((row) => (listsOf(row).length > 0 ? row.text : []));
  const texts = counted.length > 0 ? await loadTexts(db, counted) : undefined;
  const cases: Case[] = [];
  for (const { setup, text, answers, live } of rows) {
    const roster = rosterOf(await specs.setup(db, setup));
    const wishes = live.map((wish) => {
      const { features, dictionary } = sourcesOf(wish);
      return { ...wish, features, dictionary: dictionaries.get(dictionary) };
    });
    cases.push({
      ...(answersOf(roster, answers) as Answers),
      roster,
      live: wishes,
      text: texts?.get(text) ?? '',
    });
  }
  return cases;
}

/** A run with no aggregator has no predictions of its own to hold its split, so its members do. */
export async function storeVoteSamples(
  db: Queries,
  run: number,
  rows: { position: number }[],
  samples: Sample[],
): Promise<void> {
  const split = rows.flatMap(({ position }, at) =>
    samples[at] === 'later' ? [] : { position, sample: samples[at] },
  );
  await db.execute(sql`
    update ${members} m set sample = changed.sample
    from (
      select position, fresh.sample
      from json_to_recordset(${JSON.stringify(split)}) fresh(position int, sample text)
      full join (select position, sample from ${members} where run = ${run} and sample is not null) stored using (position)
      where fresh.sample is distinct from stored.sample) changed
    where m.run = ${run} and m.position = changed.position`);
}
