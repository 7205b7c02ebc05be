import { type SQL, sql } from 'drizzle-orm';
import type { Flag } from '../core/disclosure/disclosure.ts';
import type { Sample } from '../core/evaluation/split.ts';
import type { Panel } from '../core/judgment/judgment.ts';
import type { Target } from '../core/market/target.ts';
import { array, type Queries, rowsOf } from './database.ts';
import { panelOf } from './judgments.ts';
import { aggregators, disclosures, members, predictions, runs } from './schema.ts';

/** A prediction's place in the order. `version` is 0 for the vote. */
export type Place = [releasedAt: number, disclosure: number, run: number, position: number, version: number];

export interface PredictionFilter {
  run?: number;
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
  target: Target;
  sample: Sample | 'live';
  madeAt: number;
  judgments: Panel;
}

// One vote serves every run of a set-up, but it was a forecast only for a live run that had no aggregator.
const SAMPLE = sql`case when p.aggregator is null and (run.kind <> 'live' or run.aggregator is not null)
  then 'later' else p.sample end`;

// A row that several runs share is listed once: under the first live run that has it, else the first run.
const FIRST_HOLDER = sql`not exists (
  select from ${members} other join ${runs} its on its.id = other.run
  where other.disclosure = m.disclosure and its.setup = run.setup and other.public_id = m.public_id
    and other.ticker is not distinct from m.ticker and (its.kind <> 'live', its.id) < (run.kind <> 'live', run.id))`;

/** The latest release first. Only the rows of the page get their judgments. */
export function pageOfPredictions(
  db: Queries,
  filter: PredictionFilter,
  limit: number,
): Promise<PredictionRow[]> {
  return rowsOf(
    db,
    sql`
      select json_build_array(extract(epoch from d.released_at) * 1000, d.id, m.run, m.position, coalesce(p.aggregator, 0)) as place,
        m.public_id as id, run.name as run, m.ticker, d.accession, d.form, d.items, m.flags,
        p.probability, p.up, p.aggregator as version, ${SAMPLE} as sample,
        coalesce((select target from ${aggregators} where id = p.aggregator), run.target) as target,
        (extract(epoch from p.made_at) * 1000)::float8 as "madeAt", ${panelOf(sql`p.disclosure`, sql`p.setup`)} as judgments
      from ${disclosures} d
      join ${members} m on m.disclosure = d.id
      join ${runs} run on run.id = m.run
      join ${predictions} p on p.disclosure = d.id and p.setup = run.setup
      where ${sql.join(conditionsOf(filter), sql` and `)}
      order by d.released_at desc, d.id desc, m.run desc, m.position desc, coalesce(p.aggregator, 0) desc
      limit ${limit}`,
  );
}

function conditionsOf({
  run,
  id,
  tickers,
  releasedFrom,
  releasedBefore,
  sample,
  version,
  after,
}: PredictionFilter): SQL[] {
  const conditions = [run === undefined ? FIRST_HOLDER : sql`m.run = ${run}`];
  if (id !== undefined) conditions.push(sql`m.public_id = ${id}`);
  if (tickers) conditions.push(sql`m.ticker = any(${array(tickers, 'text')})`);
  if (releasedFrom !== undefined) conditions.push(sql`d.released_at >= ${new Date(releasedFrom)}`);
  if (releasedBefore !== undefined) conditions.push(sql`d.released_at < ${new Date(releasedBefore)}`);
  if (sample === 'later') conditions.push(sql`${SAMPLE} = 'later'`);
  else if (sample) conditions.push(sql`p.sample = ${sample} and ${SAMPLE} <> 'later'`);
  if (version !== undefined)
    conditions.push(version === 0 ? sql`p.aggregator is null` : sql`p.aggregator = ${version}`);
  if (after) {
    const [releasedAt, disclosure, ...rest] = after;
    const release = sql`${new Date(releasedAt)}, ${disclosure}`;
    // The first comparison is the one that the index can serve.
    conditions.push(sql`(d.released_at, d.id) <= (${release})
      and (d.released_at, d.id, m.run, m.position, coalesce(p.aggregator, 0)) < (${release}, ${sql.join(rest, sql`, `)})`);
  }
  return conditions;
}
