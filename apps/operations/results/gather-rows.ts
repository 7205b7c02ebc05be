import type { ScoredRow } from '../../../core/evaluation/scored-row.ts';
import { AGENTS, byAgent, type Judgment } from '../../../core/judgment/judgment.ts';
import { outcomesWithoutPrices } from '../../../core/market/returns.ts';
import type { Outcomes, Target } from '../../../core/market/target.ts';
import { endOfDay, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import { flagsWhenFound } from '../../../core/market/windows.ts';
import type { UnscoredRow } from '../../../core/report/run-facts.ts';
import type { RunState } from '../../../core/run.ts';
import type { Database } from '../../../db/database.ts';
import { loadServed } from '../../../db/results/live-record.ts';
import { type RunRow, runRowPages } from '../../../db/results/run-rows.ts';
import { storeOutcomes } from '../../../db/runs/members.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/prices/read-prices.ts';

export type GatheredRow = ScoredRow & {
  disclosure: number;
  accession: string | null;
  cik: number | null;
  benchmarkTicker: string | null;
};

export interface Gathering {
  target: Target;
  /** Price files, whose returns replace the stored ones. A row that they do not cover keeps its own. */
  prices?: PriceBook | undefined;
  /** A `run` has only the prices that it is given, whatever an earlier one with the same files had. */
  ignoreStoredReturns?: boolean;
  /** Release dates in New York, both included. */
  from?: string | undefined;
  to?: string | undefined;
  /** Why the waiting rows wait. */
  blocked?: string | null;
}

/** Labels the runs' rows, and sorts each into scored or not, with the reason. */
export async function gatherRows(
  db: Database,
  runs: Run[],
  gathering: Gathering,
): Promise<{ scored: GatheredRow[]; unscored: UnscoredRow[] }> {
  const [scored, unscored]: [GatheredRow[], UnscoredRow[]] = [[], []];
  const holders = new Map<string, Run>();
  for (const run of runs) {
    const { state } = await findRun(db, run.name);
    const served = run.kind === 'live' && run.target === gathering.target ? await loadServed(db, run) : null;
    for await (const page of runRowPages(db, run)) {
      const rows = await labelled(db, run, page.filter(withinDates(gathering)), gathering);
      for (const row of rows) {
        const place = { id: row.id, origin: row.origin };
        if (!AGENTS.every((agent) => row.judgments?.[agent])) {
          unscored.push({ ...place, ...whyUnscored(row, state, gathering.blocked) });
          continue;
        }
        const identity = row.accession ?? `${row.disclosure} ${row.ticker}`;
        const holder = holders.get(identity) ?? run;
        if (runs.length > 1) holders.set(identity, holder);
        if (holder === run)
          scored.push({
            ...scoredRow(row, run, gathering.target),
            served: served?.get(row.disclosure as number),
          });
        else unscored.push({ ...place, state: 'excluded', problem: `is also in ${holder.name}` });
      }
    }
  }
  return { scored, unscored };
}

/** A row without a time, such as one that could not be read, belongs to every period. */
function withinDates({ from, to }: Gathering): (row: RunRow) => boolean {
  const start = from ? instantAt(from, '00:00:00', NEW_YORK) : Number.NEGATIVE_INFINITY;
  const end = to ? endOfDay(to) + 1000 : Number.POSITIVE_INFINITY;
  return ({ disclosure, releasedAt }) => disclosure === null || (start <= releasedAt && releasedAt < end);
}

async function labelled(
  db: Database,
  run: Run,
  rows: RunRow[],
  { prices, ignoreStoredReturns }: Gathering,
): Promise<RunRow[]> {
  const repriced: { position: number; outcomes: Outcomes }[] = [];
  for (const row of rows.filter(({ disclosure }) => disclosure !== null)) {
    const stored = ignoreStoredReturns ? null : row.outcomes;
    const fromFiles = prices?.outcomesOf(row);
    if (stored && (!fromFiles || (isUncovered(fromFiles) && !isUncovered(stored)))) continue;
    row.benchmark = prices?.benchmark ?? null;
    row.outcomes = fromFiles ?? outcomesWithoutPrices(row);
    repriced.push({ position: row.position, outcomes: row.outcomes });
  }
  if (prices) await storeOutcomes(db, run.id, repriced, prices.benchmark);
  return rows;
}

/** A suspected split is a finding about the row, and not a gap in the prices. */
function isUncovered(outcomes: Outcomes): boolean {
  return Object.values(outcomes).every(({ value, reason }) => value === null && reason !== 'suspected_split');
}

function scoredRow(row: RunRow, run: Run, target: Target): GatheredRow {
  const outcomes = row.outcomes as Outcomes;
  const { accession, cik, ticker, releasedAt, form, items, finbertLabel, finbertTone } = row;
  const { tokensBefore, tokensAfter } = row.cut as NonNullable<RunRow['cut']>;
  return {
    id: row.id as string,
    disclosure: row.disclosure as number,
    accession,
    cik,
    benchmarkTicker: row.benchmark,
    ticker,
    releasedAt,
    form,
    items,
    flags: flagsWhenFound(row, run.kind === 'live' ? run.createdAt.getTime() : null),
    judgments: byAgent((agent) => row.judgments?.[agent] as Judgment),
    finbertLabel,
    finbertTone,
    outcomes,
    ownReturn: row.ownReturn !== null,
    returnDate: outcomes[target].date,
    return: outcomes[target].value,
    tokensRead: tokensAfter,
    tokensCut: tokensBefore - tokensAfter,
  };
}

function whyUnscored(
  row: RunRow,
  runState: RunState,
  blocked: string | null | undefined,
): Pick<UnscoredRow, 'state' | 'problem'> {
  if (row.excludedReason !== null) return { state: 'excluded', problem: row.excludedReason };
  if (row.empty) {
    const onlyPdf = row.flags.includes('pdf_only_exhibit');
    return {
      state: 'excluded',
      problem: onlyPdf ? 'its only text is in a PDF or an image' : 'it has no text after cleaning',
    };
  }
  const { stage, state, error } = row.task ?? { stage: 'preprocess', state: 'ready', error: null };
  if (state !== 'failed' && runState === 'cancelled')
    return { state: 'cancelled', problem: 'its run was cancelled' };
  return {
    state: state === 'failed' ? 'failed' : 'waiting',
    problem: error ? `${stage}: ${error}` : (blocked ?? `${stage} has not run`),
  };
}
