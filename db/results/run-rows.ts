import { type SQL, sql } from 'drizzle-orm';
import { groupBy } from '../../core/collections.ts';
import type { Disclosure, Flag, OwnColumns, Problem } from '../../core/disclosure/disclosure.ts';
import { type DictionaryTones, dictionaryTones } from '../../core/evaluation/dictionary.ts';
import { extrasReader, whyUnservable } from '../../core/evaluation/extras.ts';
import type { Served } from '../../core/evaluation/scored-row.ts';
import type { Tone } from '../../core/judgment/judgment.ts';
import { planOf } from '../../core/market/event-windows.ts';
import { flagsWhenFound, outcomesWithoutPrices } from '../../core/market/returns.ts';
import { isDayTarget, type Outcomes, type Target } from '../../core/market/target.ts';
import {
  answersOf,
  baselinesOf,
  type Roster,
  rosterOf,
  type StoredAnswers,
} from '../../core/panel/roster.ts';
import type { FullRow } from '../../core/report/columns.ts';
import { milliseconds, type Queries, rowsOf } from '../database.ts';
import { loadRuns, type Run } from '../runs/runs.ts';
import { Specs } from '../runs/setups.ts';
import { tasks } from '../schema/queues.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import { predictions, readings, tones } from '../schema/results.ts';
import { loadAggregators, type Sources, type StoredAggregator, sourcesOf } from './aggregators.ts';
import { type Analysis, loadAnalysis } from './analyses.ts';
import { withEvidence } from './evidence.ts';
import { storedAnswers, violationsOf } from './row-answers.ts';
import { giveWindows } from './row-windows.ts';

const PAGE_ROWS = 5000;

// One vote serves every run of a set-up, but it was a forecast only for a live run that had no aggregator.
export const SAMPLE_HOLDS = sql`(p.aggregator is not null or run.kind = 'live' and run.aggregator is null)`;

/** A run's row that all its agents have judged. Files, pages, the API and signals all show this. */
export interface RunRow extends FullRow, Pick<Disclosure, 'accession' | 'tickerThen' | 'permno'> {
  cik: number | null;
  /** Those of its `columns` that a file of controls added. */
  controls: OwnColumns | null;
  roster: Roster;
  run: string;
  position: number;
  origin: string;
  disclosure: number;
  target: Target;
  /** The return that the row brought itself. */
  givenReturn: Disclosure['ownReturn'];
  benchmark: string | null;
  security: string | null;
  toneCounts: Tone['counts'] | null;
  /** Of the aggregator in `served`. Null is the vote. */
  version: number | null;
  /** Where that aggregator's extras come from, if it reads any. Its `columns` have the controls that it read. */
  sources: (Sources & { setup: string; columns: RunRow['columns'] }) | undefined;
}

export type PredictedRow = RunRow & { served: Served };

/** Any other row of a run. */
export interface UnjudgedRow {
  id: string | null;
  origin: string;
  releasedAt: number | null;
  flags: Flag[];
  excludedReason: string | null;
  ticker: string | null;
  written: Pick<Problem, 'ticker' | 'date'> | null;
  empty: boolean;
  /** The unfinished task that best explains why the row has no prediction. */
  task: { stage: string; state: 'ready' | 'failed'; error: string | null } | null;
}

/** Without a `version`, the row has its run's own prediction. Version 0 is the vote. */
export interface RowAddress {
  run: number;
  position: number;
  version?: number | undefined;
}

type Selected = Omit<RunRow, 'run' | 'outcomes'> &
  UnjudgedRow & {
    answers: StoredAnswers | null;
    run: number;
    outcomes: Outcomes | null;
    replacedControls: Record<string, OwnColumns> | null;
    sample: string;
    madeAt: number | null;
  };

/** The run's rows in the order they were found, a page at a time. */
export async function* runRowPages(db: Queries, { id }: Run): AsyncGenerator<(RunRow | UnjudgedRow)[]> {
  for (let start = 0; ; start += PAGE_ROWS) {
    const page = await selectRows(
      db,
      sql`select *, position as place, null::int as version from ${members}
          where run = ${id} and position >= ${start} and position < ${start + PAGE_ROWS}`,
    );
    if (page.length === 0) return;
    yield page;
  }
}

/** These rows, in order, less any that have no prediction. */
export async function loadPredicted(db: Queries, addresses: RowAddress[]): Promise<PredictedRow[]> {
  const rows = await selectRows(
    db,
    sql`select member.*, asked.place, asked.version
        from rows from (json_to_recordset(${JSON.stringify(addresses)}) as (run int, position int, version int))
          with ordinality asked(run, position, version, place),
        lateral (select * from ${members} where run = asked.run and position = asked.position offset 0) member`,
  );
  const predicted = rows.filter((row): row is PredictedRow => 'served' in row && row.served !== undefined);
  await giveServedExtras(db, predicted);
  const holders = await loadRuns(db, [...new Set(addresses.map(({ run }) => run))]);
  await giveOwnWindows(db, [...holders.values()], predicted);
  return predicted;
}

/** Gives each row the windows that its run keeps, and that of its target. */
async function giveOwnWindows(db: Queries, holders: Run[], rows: RunRow[]): Promise<void> {
  const analyses = new Map<string | null, Analysis>();
  for (const run of holders) {
    const analysis = analyses.get(run.analysis) ?? (await loadAnalysis(db, run.analysis));
    analyses.set(run.analysis, analysis);
    const own = rows.filter((row) => row.run === run.name);
    for (const [target, ofTarget] of groupBy(own, (row) => row.target)) {
      const plan = planOf(analysis, target);
      if (plan) await giveWindows(db, run.id, ofTarget, plan);
    }
  }
}

/** Gives each row the extras of the aggregator in its `served`, with the word list and features of that fit. */
export async function giveServedExtras(db: Queries, rows: RunRow[]): Promise<void> {
  for (const served of groupBy(rows, (row) => row.version).values()) {
    const { sources, roster } = served[0] as RunRow;
    if (!sources) continue;
    const extrasOf = extrasReader(roster, sources.features);
    const { dictionary } = await loadAnalysis(db, sources.dictionary);
    const give = (row: RunRow, tones?: DictionaryTones): void => {
      row.extras = extrasOf({ ...row, columns: row.sources?.columns, ...tones });
    };
    if (!dictionary) for (const row of served) give(row);
    else
      for await (const [row, { text }] of withEvidence(db, sources.setup, served, ['text']))
        give(row, dictionaryTones(dictionary, text));
  }
}

/**
 * `offset 0` keeps each join a look-up by key. A row that came after its run's fit has only the vote stored, and is
 * predicted by that fit all the same. A live run's row has no prediction until its own is stored.
 */
async function selectRows(db: Queries, chosen: SQL): Promise<(RunRow | UnjudgedRow)[]> {
  const version = sql`nullif(coalesce(m.version, run.fit, run.aggregator), 0)`;
  const rows = await rowsOf<Selected>(
    db,
    sql`
      select m.run, m.position, m.origin, m.written, m.public_id as id, m.disclosure::float8, m.excluded_reason as "excludedReason",
        m.ticker, m.ticker_then as "tickerThen", m.permno::float8, m.own_return as "givenReturn", m.outcomes, m.benchmark,
        m.security, m.columns, m.controls, m.replaced_controls as "replacedControls", d.accession, d.cik::float8, ${milliseconds('d.released_at')} as "releasedAt", d.form,
        to_json(d.items) as items,
        m.flags || r.flags || array(select 'no_judgment'::text ${violationsOf(sql`r.disclosure`, sql`r.setup`)} limit 1) as flags,
        r.disclosure is not null and r.text is null as empty,
        (r.cut -> 'tokensAfter')::int as "tokensRead",
        (r.cut -> 'tokensBefore')::int - (r.cut -> 'tokensAfter')::int as "tokensCut",
        ${storedAnswers(sql`m.disclosure`, sql`run.setup`)} as answers,
        tone.label as "finbertLabel", tone.tone as "finbertTone", tone.counts as "toneCounts", tone.parts as "finbertParts",
        ${version} as version, case when ${SAMPLE_HOLDS} then p.sample
          when m.version is null and run.fit is null then coalesce(m.sample, 'later') else 'later' end as sample,
        ${milliseconds('p.made_at')} as "madeAt",
        (select json_build_object('stage', stage, 'state', state, 'error', error) from ${tasks}
         where p.made_at is null and subject = coalesce(m.disclosure, m.position)
           and spec = case when m.disclosure is null then m.public_id else run.setup end
           and coalesce(run, m.run) = m.run
         order by state, error, stage limit 1) as task
      from (${chosen}) m
      join ${runs} run on run.id = m.run
      left join lateral (select * from ${disclosures} where id = m.disclosure offset 0) d on true
      left join lateral (select * from ${readings} where disclosure = d.id and setup = run.setup offset 0) r on true
      left join lateral (select * from ${tones} where text = r.text and finbert = run.finbert offset 0) tone on true
      left join lateral (
        select * from ${predictions} where disclosure = d.id and setup = run.setup
          and (aggregator is not distinct from ${version} or aggregator is null and run.kind <> 'live')
        order by aggregator limit 1) p on true
      order by m.place`,
  );
  const versions = [...new Set(rows.flatMap((row) => row.version ?? []))];
  const fits = await loadAggregators(db, versions);
  const holders = await loadRuns(db, [...new Set(rows.map((row) => row.run))]);
  const [specs, rosters] = [new Specs(), new Map<number, Roster>()];
  for (const [id, run] of holders) rosters.set(id, rosterOf(await specs.setup(db, run.setup)));
  return rows.map((row) => {
    const fit = fits.find(({ id }) => id === row.version);
    return rowOf(row, holders.get(row.run) as Run, rosters.get(row.run) as Roster, fit);
  });
}

function rowOf(row: Selected, run: Run, roster: Roster, fit?: StoredAggregator): RunRow | UnjudgedRow {
  const answers = answersOf(roster, row.answers);
  if (!answers) {
    const { id, origin, ticker, written, releasedAt, flags, excludedReason, empty, task } = row;
    return { id, origin, ticker, written, releasedAt, flags, excludedReason, empty, task };
  }
  const { sample, madeAt, controls } = row;
  const columns = controls ? { ...row.columns, ...controls } : row.columns;
  // New controls may give the same fit again, which then reads them.
  const isCurrent = fit?.id === run.fit && run.fitRequests === 0;
  const replaced = fit && !isCurrent ? row.replacedControls?.[fit.id] : undefined;
  const read = replaced ? { ...row.columns, ...replaced } : columns;
  const isServed = madeAt !== null && (!fit || hasInputsOf(fit, run, { columns: read }));
  const outcomes = row.outcomes ?? outcomesWithoutPrices({ ...row, ownReturn: row.givenReturn });
  const { target, returnDate, return: value } = returnFields(outcomes, fit?.target ?? run.target);
  // Named one by one: a row that is spread gets a hidden class of its own, which doubles its memory.
  return {
    run: run.name,
    position: row.position,
    origin: row.origin,
    id: row.id,
    disclosure: row.disclosure,
    accession: row.accession,
    cik: row.cik,
    ticker: row.ticker,
    tickerThen: row.tickerThen,
    permno: row.permno,
    releasedAt: row.releasedAt,
    form: row.form,
    items: row.items,
    flags: flagsWhenFound(row, run.kind === 'live' ? run.createdAt.getTime() : null),
    columns,
    controls,
    tokensRead: row.tokensRead,
    tokensCut: row.tokensCut,
    roster,
    judgments: answers.judgments,
    others: answers.others,
    baselines: baselinesOf(roster, answers),
    finbertLabel: row.finbertLabel,
    finbertTone: row.finbertTone,
    finbertParts: row.finbertParts,
    toneCounts: row.toneCounts,
    outcomes,
    target,
    returnDate,
    return: value,
    givenReturn: row.givenReturn,
    ownReturn: row.givenReturn !== null,
    benchmark: row.benchmark,
    security: row.security,
    window: undefined,
    windows: undefined,
    live: null,
    version: row.version,
    sources: fit?.model.extras && { ...sourcesOf(fit), setup: fit.setup, columns: read },
    served: isServed ? { aggregator: fit?.model ?? null, sample, madeAt: new Date(madeAt) } : undefined,
  };
}

/** Runs that share a disclosure share its predictions, but one may lack the tone or the columns behind them. */
function hasInputsOf(fit: StoredAggregator, run: Run, { columns }: Pick<RunRow, 'columns'>): boolean {
  if (fit.id === run.fit || fit.runs.includes(run.name)) return true;
  const { finbert, features } = sourcesOf(fit);
  return (finbert ?? run.finbert) === run.finbert && whyUnservable(features, columns) === null;
}

/** A window's return stays empty until `giveWindows`. */
export function returnFields(
  outcomes: Outcomes,
  target: Target,
): Pick<RunRow, 'outcomes' | 'target' | 'returnDate' | 'return'> {
  const { date, value } = isDayTarget(target) ? outcomes[target] : { ...outcomes.reaction, value: null };
  return { outcomes, target, returnDate: date, return: value };
}
