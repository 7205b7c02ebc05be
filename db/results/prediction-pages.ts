import { type SQL, sql } from 'drizzle-orm';
import type { Sample } from '../../core/evaluation/split.ts';
import type { Panel } from '../../core/judgment/judgment.ts';
import { answersOf, rosterOf, type StoredAnswers } from '../../core/panel/roster.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { Specs } from '../runs/setups.ts';
import { aggregators, disclosures, members, runs, texts } from '../schema/record.ts';
import { predictions, readings } from '../schema/results.ts';
import { storedAnswers } from './row-answers.ts';
import { SAMPLE_HOLDS } from './run-rows.ts';

const EXCERPT = { before: 90, length: 300 };

/** A prediction's place in the order. `version` is 0 for the vote. */
export type PredictionPlace = [
  releasedAt: number,
  disclosure: number,
  run: number,
  position: number,
  version: number,
];

/** The first and last release, which are null while there is no disclosure. With no run, of all live runs. */
export type RunPeriod = { run: Run | undefined } & Record<'from' | 'to', string | null>;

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
  /** The rows will show their run's own prediction, and so its own split. */
  isOwn?: boolean;
  after?: PredictionPlace;
}

/** What no index answers. `pattern` is a regular expression, for the cleaned text. */
export interface RowTests {
  item?: string | undefined;
  pattern?: string | undefined;
  needsJudgments?: boolean;
}

export interface ScannedPrediction {
  place: PredictionPlace;
  /** Where the pattern is first found, counted from 1. With no pattern it is 1, and 0 if the row fails a test. */
  matchAt: number;
  /** The voters'. */
  judgments: Panel | null;
}

// A prediction that several runs share is listed once, under a run that its aggregator served or was fitted on:
// the first live one, else the first. `offset 0` keeps this a test of each row, and out of the planner's estimates.
const FIRST_HOLDER = sql`not exists (
  select from ${members} other join ${runs} its on its.id = other.run
  where other.disclosure = m.disclosure and its.setup = run.setup and other.public_id = m.public_id
    and other.ticker is not distinct from m.ticker
    and case when p.aggregator is null or p.aggregator in (its.fit, its.aggregator)
        or (select its.name = any(fit.runs) from ${aggregators} fit where fit.id = p.aggregator)
      then (its.kind <> 'live', its.id) < (run.kind <> 'live', run.id) else its.id = run.id end
  offset 0)`;

/** The next `size` predictions, the latest release first. Only those are tested. */
export async function scanPredictions(
  db: Queries,
  filter: PredictionFilter,
  size: number,
  { item, pattern, needsJudgments }: RowTests = {},
): Promise<ScannedPrediction[]> {
  const hasItem = sql`(select ${item ?? ''} = any(items) from ${disclosures} where id = c.disclosure)`;
  const matchAt = sql`(
    select regexp_instr(t.body, ${pattern ?? ''}) from ${readings} r join ${texts} t on t.hash = r.text
    where r.disclosure = c.disclosure and r.setup = c.setup)`;
  const rows = await rowsOf<
    Omit<ScannedPrediction, 'judgments'> & { answers: StoredAnswers | null; setup: string }
  >(
    db,
    sql`
      select json_build_array(extract(epoch from released_at) * 1000, disclosure, run, position, version) as place,
        case when ${item ? hasItem : sql`true`} then ${pattern ? matchAt : sql`1`} else 0 end as "matchAt",
        ${needsJudgments ? storedAnswers(sql`c.disclosure`, sql`c.setup`) : sql`null`} as answers, setup
      from (
        select p.released_at, p.disclosure, m.run, m.position, coalesce(p.aggregator, 0) as version, p.setup
        from ${predictions} p
        join ${members} m on m.disclosure = p.disclosure
        join ${runs} run on run.id = m.run and run.setup = p.setup
        where ${sql.join(conditionsOf(filter), sql` and `)}
        order by 1 desc, 2 desc, 3 desc, 4 desc, 5 desc limit ${size}
      ) c order by released_at desc, disclosure desc, run desc, position desc, version desc`,
  );
  const specs = new Specs();
  const candidates: ScannedPrediction[] = [];
  for (const { answers, setup, ...row } of rows) {
    const panel = answers && answersOf(rosterOf(await specs.setup(db, setup)), answers);
    candidates.push({ ...row, judgments: panel?.judgments ?? null });
  }
  return candidates;
}

/** The cleaned text around each match, by the row's run and position, as in `may/7`. */
export async function loadExcerpts(db: Queries, found: ScannedPrediction[]): Promise<Map<string, string>> {
  const asked = found.map(({ place: [, disclosure, id, position], matchAt: at }) => ({
    disclosure,
    id,
    position,
    at,
  }));
  const rows = await rowsOf<{ row: string; at: number; excerpt: string }>(
    db,
    sql`
      select run.name || '/' || asked.position as row, asked.at, (
        select substr(t.body, asked.at - ${EXCERPT.before}::int, ${EXCERPT.length}::int)
        from ${readings} r join ${texts} t on t.hash = r.text
        where r.disclosure = asked.disclosure and r.setup = run.setup) as excerpt
      from json_to_recordset(${JSON.stringify(asked)}) asked(disclosure bigint, id int, position int, at int)
      join ${runs} run using (id)`,
  );
  return new Map(rows.map(({ row, at, excerpt }) => [row, inWholeWords(excerpt, at)]));
}

/** Half of a figure would read as another figure. */
function inWholeWords(excerpt: string, at: number): string {
  const ended = excerpt.length < EXCERPT.length ? excerpt : excerpt.replace(/\s\S{0,20}$/, '');
  return at > EXCERPT.before + 1 ? ended.replace(/^\S{0,20}\s/, '') : ended;
}

function conditionsOf(filter: PredictionFilter): SQL[] {
  const { run, id, tickers, releasedFrom, releasedBefore, sample, version, after } = filter;
  const conditions = [run ? ofRun(run) : FIRST_HOLDER];
  if (id !== undefined) conditions.push(sql`m.public_id = ${id}`);
  if (tickers) conditions.push(sql`m.ticker = any(${array(tickers, 'text')})`);
  if (releasedFrom !== undefined) conditions.push(sql`p.released_at >= ${new Date(releasedFrom)}`);
  if (releasedBefore !== undefined) conditions.push(sql`p.released_at < ${new Date(releasedBefore)}`);
  const hasOwnSplit = filter.isOwn && run?.run?.kind !== 'live' && run?.run?.fit === null;
  if (sample && hasOwnSplit) conditions.push(sql`coalesce(m.sample, 'later') = ${sample}`);
  else if (sample === 'later') conditions.push(sql`(p.sample = 'later' or not ${SAMPLE_HOLDS})`);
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
function ofRun({ run, from, to }: RunPeriod): SQL {
  const holder = run
    ? sql`m.run = ${run.id} and p.setup = ${run.setup}`
    : sql`run.kind = 'live' and ${FIRST_HOLDER}`;
  return sql`${holder} and p.released_at between ${from} and ${to}`;
}

export async function periodOf(db: Queries, run?: Run): Promise<RunPeriod> {
  const [period] = await rowsOf<RunPeriod>(
    db,
    sql`
      select min(first)::text as "from", max(last)::text as "to" from ${runs} run,
        lateral (select min(released_at) as first, max(released_at) as last from ${members} where run = run.id) its
      where ${run ? sql`run.id = ${run.id}` : sql`run.kind = 'live'`}`,
  );
  return { ...(period as RunPeriod), run };
}

/** The names of the runs that have any of these tickers, newest first. One null stands for all that are live. */
export async function runsWithTickers(db: Queries, tickers: string[]): Promise<(string | null)[]> {
  const rows = await rowsOf<{ name: string | null }>(
    db,
    sql`
      select case when kind <> 'live' then name end as name from ${runs}
      where id in (select run from ${members} where ticker = any(${array(tickers, 'text')}))
      group by 1 order by max(id) desc`,
  );
  return rows.map(({ name }) => name);
}
