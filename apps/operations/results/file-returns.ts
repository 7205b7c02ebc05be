import { isDeepStrictEqual } from 'node:util';
import { chunksOf, groupBy } from '../../../core/collections.ts';
import { dayNumber } from '../../../core/market/calendar.ts';
import {
  type DailySeries,
  differsBy,
  keptAround,
  NO_DAYS,
  withGapsFilled,
} from '../../../core/market/daily-series.ts';
import { dayZeroOf, filledIn, type Returns } from '../../../core/market/returns.ts';
import { isDayTarget, TARGETS } from '../../../core/market/target.ts';
import { sameTicker, tickerKey } from '../../../core/market/ticker.ts';
import { type Database, inTransaction } from '../../../db/database.ts';
import { type RunRow, returnFields } from '../../../db/results/run-rows.ts';
import { loadDailyReturns } from '../../../db/runs/daily-returns.ts';
import { loadReturns, storeOutcomes } from '../../../db/runs/members.ts';
import { type Run, requestFit } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';

const ROWS_PER_WRITE = 5000;
/** Half a basis point. A later download of adjusted closes is rounded anew, and is no other set of prices. */
const ROUNDING = 0.00005;

interface Priced extends Returns {
  position: number;
  security: string | null;
  dayZero: string | null;
  stored: Returns | null;
  storedSecurity: string | null;
}

interface Change {
  rows: Priced[];
  daily: Map<string, DailySeries>;
  replace: boolean;
  /** It may change the run's target, so the run is fitted again. */
  refits: boolean;
}

/**
 * Stores the returns that the runs lack. If the files contradict one that they have, it stores none and gives false.
 * Days other than the rows' own can contradict only where there are windows to read them.
 */
export async function fillReturns(
  db: Database,
  runs: Run[],
  prices: PriceBook,
  hasWindows = false,
): Promise<boolean> {
  const gaps = new Map<Run, Change>();
  for (const run of runs) {
    const rows = await pricedRows(db, run, prices);
    if (rows.some(contradicts)) return false;
    const daily = dailyReturnsOf(rows, prices);
    const stored = await loadDailyReturns(db, run.id, [...daily.keys()]);
    for (const [security, offered] of daily) {
      const kept = stored.get(security) ?? NO_DAYS;
      if (hasWindows && differsBy(kept, offered, ROUNDING)) return false;
      if (withGapsFilled(kept, offered) === kept) daily.delete(security);
    }
    const changed = rows.filter((row) => adds(row) || (row.security !== null && row.storedSecurity === null));
    const refits = !isDayTarget(run.target) || changed.some(adds);
    if (changed.length > 0 || daily.size > 0) gaps.set(run, { rows: changed, daily, replace: false, refits });
  }
  for (const [run, change] of gaps) await store(db, run, change);
  return true;
}

/** A row that the files do not cover keeps its own return, and is measured against their benchmark. */
export async function replaceReturns(db: Database, run: Run, prices: PriceBook): Promise<void> {
  const priced = await pricedRows(db, run, prices);
  const rows = priced.map((row) => ({ ...row, ...filledIn(row, row.stored ?? row) }));
  await store(db, run, { rows, daily: dailyReturnsOf(rows, prices), replace: true, refits: true });
}

/** Makes the row what `replaceReturns` would leave. A copy of each row would take twice the memory. */
export function reprice(row: RunRow, prices: PriceBook): void {
  const fresh = prices.outcomesOf({ ...row, ownReturn: row.givenReturn });
  const { outcomes, benchmark } = filledIn({ outcomes: fresh, benchmark: prices.benchmark }, row);
  const security = prices.securityOn(row, dayZeroOf(row, fresh)) ?? row.security;
  Object.assign(row, returnFields(outcomes, row.target), { benchmark, security });
}

async function pricedRows(db: Database, run: Run, prices: PriceBook): Promise<Priced[]> {
  return (await loadReturns(db, run.id)).map((row) => {
    const outcomes = prices.outcomesOf(row);
    const dayZero = dayZeroOf(row, outcomes);
    return {
      position: row.position,
      outcomes,
      benchmark: prices.benchmark,
      security: prices.securityOn(row, dayZero),
      dayZero,
      stored: row.outcomes && { outcomes: row.outcomes, benchmark: row.benchmark },
      storedSecurity: row.security,
    };
  });
}

/** What the run should keep of each of its securities, and of the benchmark. */
function dailyReturnsOf(rows: Priced[], prices: PriceBook): Map<string, DailySeries> {
  const events = rows.filter(({ dayZero }) => dayZero !== null);
  const bySecurity = groupBy(events, ({ security }) => security);
  if (prices.benchmark && events.length > 0) bySecurity.set(tickerKey(prices.benchmark), events);
  const daily = new Map<string, DailySeries>();
  for (const [security, own] of bySecurity) {
    const days = own.map(({ dayZero }) => dayNumber(dayZero as string));
    if (security) daily.set(security, keptAround(prices.dailyOf(security), days));
  }
  return daily;
}

function contradicts({ outcomes, benchmark, stored }: Priced): boolean {
  if (!stored) return false;
  if (benchmark && stored.benchmark && !sameTicker(benchmark, stored.benchmark)) return true;
  return TARGETS.some((target) =>
    (['value', 'benchmark'] as const).some((field) => {
      const [given, known] = [outcomes[target][field], stored.outcomes[target][field]];
      return given !== null && known !== null && Math.abs(given - known) > ROUNDING;
    }),
  );
}

function adds(row: Priced): boolean {
  return !row.stored || !isDeepStrictEqual(filledIn(row.stored, row), row.stored);
}

function store(db: Database, run: Run, { rows, daily, replace, refits }: Change): Promise<void> {
  return inTransaction(db, async (tx) => {
    await storeOutcomes(tx, run.id, { rows: [], benchmark: null, daily }, replace);
    for (const [benchmark, group] of groupBy(rows, (row) => row.benchmark))
      for (const batch of chunksOf(group, ROWS_PER_WRITE))
        await storeOutcomes(tx, run.id, { rows: batch, benchmark, daily: new Map() }, replace);
    if (refits) await requestFit(tx, run.id);
  });
}
