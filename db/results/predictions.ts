import { sql } from 'drizzle-orm';
import type { Aggregator } from '../../core/aggregator/aggregator.ts';
import type { Panel } from '../../core/judgment/judgment.ts';
import type { Release } from '../../core/market/returns.ts';
import type { Target } from '../../core/market/target.ts';
import { type Queries, rowsOf } from '../database.ts';
import { aggregators, disclosures, members, runs } from '../schema/record.ts';
import { predictions } from '../schema/results.ts';
import { judgmentsOf } from './judgments.ts';
import { type Subject, subjectList } from './readings.ts';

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
export interface LiveWish extends Release {
  version: number | null;
  model: Aggregator | null;
  target: Target;
}

export interface Case {
  judgments: Panel;
  live: LiveWish[];
}

export function loadCases(db: Queries, subjects: Subject[]): Promise<Case[]> {
  return rowsOf<Case>(
    db,
    sql`
      select ${judgmentsOf(sql`asked.disclosure`, sql`asked.setup`)} as judgments, (
        select coalesce(json_agg(json_build_object(
          'version', a.id, 'model', a.model, 'target', run.target, 'form', d.form, 'flags', m.flags,
          'releasedAt', extract(epoch from d.released_at) * 1000) order by run.id), '[]')
        from ${members} m
        join ${runs} run on run.id = m.run and run.kind = 'live' and run.setup = asked.setup
        join ${disclosures} d on d.id = m.disclosure
        left join ${aggregators} a on a.id = run.aggregator
        where m.disclosure = asked.disclosure) as live
      from ${subjectList(subjects)} order by position`,
  );
}
