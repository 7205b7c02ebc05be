import { eq, max, min, type SQL, sql } from 'drizzle-orm';
import type { Aggregator } from '../../core/aggregator/aggregator.ts';
import type { Flag } from '../../core/disclosure/disclosure.ts';
import type { Sample } from '../../core/evaluation/split.ts';
import type { Panel } from '../../core/judgment/judgment.ts';
import type { Target } from '../../core/market/target.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { aggregators, disclosures, members, runs } from '../schema/record.ts';
import { predictions, readings } from '../schema/results.ts';
import { judgmentsOf, ROW_FLAGS } from './judgments.ts';

/** A prediction's place in the order. `version` is 0 for the vote. */
export type Place = [releasedAt: number, disclosure: number, run: number, position: number, version: number];

/** The dates are null while the run has no disclosure. */
export type RunPeriod = Pick<Run, 'id' | 'setup'> & Record<'from' | 'to', Date | null>;

export interface PredictionFilter {
  run?: RunPeriod;
  id?: string;
  /** Any of these. */
  tickers?: string[];
  /** Milliseconds: the first is included, and the second is not. */
  releasedFrom?: number;
  releasedBefore?: number;
  sample?: Sample | 'live';
  /** 0 is the vote. */
  version?: number;
  after?: Place;
}

export interface PredictionRow {
  place: Place;
  id: string;
  run: string;
  ticker: string | null;
  accession: string | null;
  form: string | null;
  items: string[];
  flags: Flag[];
  probability: number | null;
  up: boolean;
  version: number | null;
  aggregator: Aggregator | null;
  target: Target;
  sample: Sample | 'live';
  madeAt: number;
  /** When a live run took it up. Null in any other run. */
  foundAt: number | null;
  judgments: Panel;
}

// One vote serves every run of a set-up, but it was a forecast only for a live run that had no aggregator.
export const SAMPLE_HOLDS = sql`(p.aggregator is not null or run.kind = 'live' and run.aggregator is null)`;

// A row that several runs share is listed once: under the first live run that has it, else the first run.
// `offset 0` keeps this a test of each row, and out of the planner's estimates.
const FIRST_HOLDER = sql`not exists (
  select from ${members} other join ${runs} its on its.id = other.run
  where other.disclosure = m.disclosure and its.setup = run.setup and other.public_id = m.public_id
    and other.ticker is not distinct from m.ticker and (its.kind <> 'live', its.id) < (run.kind <> 'live', run.id)
  offset 0)`;

/** The latest release first. Only the rows of the page get their details. */
export function pageOfPredictions(
  db: Queries,
  filter: PredictionFilter,
  limit: number,
): Promise<PredictionRow[]> {
  return rowsOf(
    db,
    sql`
      select json_build_array(extract(epoch from m.released_at) * 1000, d.id, run_id, position, rank) as place,
        public_id as id, run, ticker, d.accession, d.form, d.items, ${ROW_FLAGS} as flags,
        (extract(epoch from found_at) * 1000)::float8 as "foundAt", probability, up, m.aggregator as version, sample,
        fit.model as aggregator, coalesce(fit.target, m.target) as target,
        (extract(epoch from made_at) * 1000)::float8 as "madeAt",
        ${judgmentsOf(sql`m.disclosure`, sql`m.setup`)} as judgments
      from (
        select p.released_at, p.disclosure, m.run as run_id, m.position, coalesce(p.aggregator, 0) as rank,
          p.setup, p.aggregator, p.probability, p.up, p.made_at, m.public_id, m.ticker, m.flags, run.name as run, run.target,
          case when run.kind = 'live' then run.created_at end as found_at,
          case when ${SAMPLE_HOLDS} then p.sample else 'later' end as sample
        from ${predictions} p
        join ${members} m on m.disclosure = p.disclosure
        join ${runs} run on run.id = m.run and run.setup = p.setup
        where ${sql.join(conditionsOf(filter), sql` and `)}
        order by 1 desc, 2 desc, 3 desc, 4 desc, 5 desc limit ${limit}
      ) m join ${disclosures} d on d.id = m.disclosure
      left join ${aggregators} fit on fit.id = m.aggregator
      join ${readings} r on r.disclosure = m.disclosure and r.setup = m.setup
      order by m.released_at desc, d.id desc, run_id desc, position desc, rank desc`,
  );
}

export function conditionsOf(filter: PredictionFilter): SQL[] {
  const { run, id, tickers, releasedFrom, releasedBefore, sample, version, after } = filter;
  const conditions = [run ? ofRun(run) : FIRST_HOLDER];
  if (id !== undefined) conditions.push(sql`m.public_id = ${id}`);
  if (tickers) conditions.push(sql`m.ticker = any(${array(tickers, 'text')})`);
  if (releasedFrom !== undefined) conditions.push(sql`p.released_at >= ${new Date(releasedFrom)}`);
  if (releasedBefore !== undefined) conditions.push(sql`p.released_at < ${new Date(releasedBefore)}`);
  if (sample === 'later') conditions.push(sql`(p.sample = 'later' or not ${SAMPLE_HOLDS})`);
  else if (sample) conditions.push(sql`p.sample = ${sample} and ${SAMPLE_HOLDS}`);
  if (version !== undefined)
    conditions.push(version === 0 ? sql`p.aggregator is null` : sql`p.aggregator = ${version}`);
  if (after) {
    const [releasedAt, ...rest] = after;
    // The first comparison is the one that an index can serve.
    conditions.push(sql`p.released_at <= ${new Date(releasedAt)} and (p.released_at < ${new Date(releasedAt)}
      or (p.disclosure, m.run, m.position, coalesce(p.aggregator, 0)) < (${sql.join(rest, sql`, `)}))`);
  }
  return conditions;
}

/** Without the run's period, a page of an old run would first pass every later prediction. */
function ofRun({ id, setup, from, to }: RunPeriod): SQL {
  return sql`m.run = ${id} and p.setup = ${setup} and p.released_at between ${from} and ${to}`;
}

export async function periodOf(db: Queries, { id, setup }: Run): Promise<RunPeriod> {
  const [period] = await db
    .select({ from: min(members.releasedAt), to: max(members.releasedAt) })
    .from(members)
    .where(eq(members.run, id));
  return { id, setup, from: period?.from ?? null, to: period?.to ?? null };
}
