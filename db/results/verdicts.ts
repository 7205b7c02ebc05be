import { sql } from 'drizzle-orm';
import type { Cut, Disclosure } from '../../core/disclosure/disclosure.ts';
import type { Panel, Reply, Tone } from '../../core/judgment/judgment.ts';
import type { Outcomes } from '../../core/market/target.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { aggregators, disclosures, members, promotions, runs, texts } from '../schema/record.ts';
import { answers, judgments, predictions, readings, tones } from '../schema/results.ts';
import { judgmentsOf, ROW_FLAGS } from './judgments.ts';
import {
  conditionsOf,
  type Place,
  type PredictionFilter,
  type PredictionRow,
  SAMPLE_HOLDS,
} from './prediction-pages.ts';

const EXCERPT = { before: 90, length: 300 };

/** What no index answers. `pattern` is a regular expression, for the cleaned text. */
export interface RowTests {
  item?: string | undefined;
  pattern?: string | undefined;
  needsJudgments: boolean;
}

export interface Candidate {
  place: Place;
  /** Where the pattern is first found, counted from 1. With no pattern it is 1, and 0 if the row fails a test. */
  matchAt: number;
  judgments: Panel | null;
}

/** Tests the next `size` scored rows, the latest release first. Each has one vote, which stands for it. */
export function scanVerdicts(
  db: Queries,
  filter: PredictionFilter,
  { item, pattern, needsJudgments }: RowTests,
  size: number,
): Promise<Candidate[]> {
  const hasItem = sql`(select ${item ?? ''} = any(items) from ${disclosures} where id = c.disclosure)`;
  const matchAt = sql`(
    select regexp_instr(t.body, ${pattern ?? ''}) from ${readings} r join ${texts} t on t.hash = r.text
    where r.disclosure = c.disclosure and r.setup = c.setup)`;
  return rowsOf(
    db,
    sql`
      select json_build_array(extract(epoch from released_at) * 1000, disclosure, run, position, 0) as place,
        case when ${item ? hasItem : sql`true`} then ${pattern ? matchAt : sql`1`} else 0 end as "matchAt",
        ${needsJudgments ? judgmentsOf(sql`c.disclosure`, sql`c.setup`) : sql`null`} as judgments
      from (
        select p.released_at, p.disclosure, m.run, m.position, p.setup
        from ${predictions} p
        join ${members} m on m.disclosure = p.disclosure
        join ${runs} run on run.id = m.run and run.setup = p.setup
        where ${sql.join(conditionsOf({ ...filter, version: 0 }), sql` and `)}
        order by 1 desc, 2 desc, 3 desc, 4 desc limit ${size}
      ) c order by released_at desc, disclosure desc, run desc, position desc`,
  );
}

export interface VerdictRow
  extends Omit<PredictionRow, 'place'>,
    Pick<Disclosure, 'cik' | 'permno' | 'releasedAt' | 'ownReturn'> {
  position: number;
  outcomes: Outcomes | null;
  tone: Tone | null;
  /** The text around `matchAt`, where that was given. */
  excerpt: string | null;
}

/**
 * These rows, in order, less any that are not scored. A live run's row has the prediction that the run served.
 * Any other has that of the aggregator in service, or else of the newest, among those for its run's target that
 * predicted it; or else the vote.
 */
export function loadVerdicts(
  db: Queries,
  asked: { run: number; position: number; matchAt?: number | undefined }[],
): Promise<VerdictRow[]> {
  const columns = (['run', 'position', 'matchAt'] as const).map((name) =>
    array(
      asked.map((row) => row[name] ?? null),
      'int',
    ),
  );
  return rowsOf(
    db,
    sql`
      select m.public_id as id, run.name as run, m.position, m.ticker, m.permno::float8, m.outcomes,
        m.own_return as "ownReturn", ${ROW_FLAGS} as flags, d.accession, d.cik::float8, d.form, d.items,
        (extract(epoch from d.released_at) * 1000)::float8 as "releasedAt",
        case when run.kind = 'live' then (extract(epoch from run.created_at) * 1000)::float8 end as "foundAt",
        p.probability, p.up, p.aggregator as version, (extract(epoch from p.made_at) * 1000)::float8 as "madeAt",
        case when ${SAMPLE_HOLDS} then p.sample else 'later' end as sample,
        fit.model as aggregator, run.target,
        ${judgmentsOf(sql`m.disclosure`, sql`run.setup`)} as judgments,
        (select json_build_object('label', label, 'tone', tone, 'counts', counts) from ${tones}
         where text = r.text and finbert = run.finbert) as tone,
        (select substr(body, asked.match_at - ${EXCERPT.before}::int, ${EXCERPT.length}::int) from ${texts}
         where hash = r.text and asked.match_at is not null) as excerpt
      from unnest(${sql.join(columns, sql`, `)}) with ordinality asked(run, position, match_at, place)
      cross join lateral (select * from ${members} where run = asked.run and position = asked.position offset 0) m
      join ${runs} run on run.id = m.run
      cross join lateral (select * from ${disclosures} where id = m.disclosure offset 0) d
      cross join lateral (select * from ${readings} where disclosure = d.id and setup = run.setup offset 0) r
      cross join lateral (
        select * from ${predictions} where disclosure = d.id and setup = run.setup
          and (aggregator is null or aggregator in (select id from ${aggregators} where target = run.target))
        order by run.kind = 'live' and aggregator is not distinct from run.aggregator desc,
          coalesce(aggregator = (
            select aggregator from ${promotions} where withdrawn_at is null order by id desc limit 1), false) desc,
          aggregator desc nulls last
        limit 1) p
      left join ${aggregators} fit on fit.id = p.aggregator
      order by asked.place`,
  );
}

/** The words behind a scored row: its cleaned text, the part that the agents were given, and what they replied. */
export interface Hearing {
  text: string;
  input: string;
  cut: Cut;
  replies: Panel<Reply[]>;
}

export async function loadHearing(db: Queries, run: Run, position: number): Promise<Hearing | undefined> {
  const [hearing] = await rowsOf<Hearing>(
    db,
    sql`
      select whole.body as text, given.body as input, r.cut, (
        select json_object_agg(j.agent, a.replies) from ${judgments} j join ${answers} a on a.key = j.answer
        where j.disclosure = r.disclosure and j.setup = r.setup) as replies
      from ${members} m
      join ${readings} r on r.disclosure = m.disclosure and r.setup = ${run.setup}
      join ${texts} whole on whole.hash = r.text
      join ${texts} given on given.hash = r.input
      where m.run = ${run.id} and m.position = ${position}`,
  );
  return hearing;
}
