import { LRUCache } from 'lru-cache';
import { CALENDAR, dateOfDay, dayNumber } from '../../../core/market/calendar.ts';
import { returnsOfBars } from '../../../core/market/daily-returns.ts';
import {
  type DailySeries,
  endOf,
  KEPT_DAYS,
  keptAround,
  NO_DAYS,
  seriesOf,
} from '../../../core/market/daily-series.ts';
import { filledIn, outcomesOf, type ReturnsOn, returnDates } from '../../../core/market/returns.ts';
import { type Outcomes, TARGETS } from '../../../core/market/target.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { dateInNewYork } from '../../../core/market/time.ts';
import type { FoundReturns } from '../../../db/runs/members.ts';
import type { UnlabelledRow } from '../../../db/runs/missing-returns.ts';
import type { PriceProvider } from '../../clients/prices/provider.ts';

const BENCHMARK_KEPT_MS = 3_600_000;
/** So that a gap in the benchmark costs a request now and then, and not one for each ticker. */
const GAP_KEPT_MS = 60_000;

interface History {
  on: ReturnsOn;
  series: DailySeries;
}

interface Benchmark extends History {
  fetchedAt: number;
  /** The tickers that found a gap in it. One that comes back is a new try, and gets a new copy. */
  failed: Set<string>;
}

export interface Labelling {
  ticker: string;
  benchmark: string;
  rows: UnlabelledRow[];
}

const NOT_YET: History = { on: () => 'missing_price', series: NO_DAYS };

/** Fills in what one ticker's rows lack. Both closes of a return come from one response. */
export function labelWith(
  provider: PriceProvider,
): (labelling: Labelling, signal: AbortSignal) => Promise<FoundReturns> {
  const benchmarks = new LRUCache<string, Benchmark, AbortSignal>({
    max: 4,
    ttl: BENCHMARK_KEPT_MS,
    fetchMethod: async (ticker, _, { context }) => ({
      ...(await historyOf(provider, ticker, CALENDAR.first, today(), context)),
      fetchedAt: Date.now(),
      failed: new Set(),
    }),
  });

  return async ({ ticker, benchmark, rows }, signal) => {
    const asked = rows.filter(lacksOwnReturn).flatMap(dayZeroIn);
    const [first, last] = [Math.min(...asked) - KEPT_DAYS.before - 1, Math.max(...asked) + KEPT_DAYS.after];
    const own =
      asked.length > 0
        ? await historyOf(provider, ticker, dateOfDay(first), dateOfDay(last), signal)
        : NOT_YET;
    const security = own.series === NO_DAYS ? null : tickerKey(ticker);
    const label = (market: History): FoundReturns => ({
      rows: rows.map((row) => ({
        position: row.position,
        outcomes: outcomesWith(row, own, market),
        security,
      })),
      benchmark,
      daily: new Map([
        [tickerKey(benchmark), keptAround(market.series, rows.flatMap(dayZeroIn))],
        ...(security ? [[security, own.series] as const] : []),
      ]),
    });
    const lacksBenchmark = (market: History, found: FoundReturns): boolean =>
      found.rows.some(({ outcomes }) => hasNoBenchmark(outcomes)) ||
      (rows.some((row) => row.lacksDays) && endOf(market.series) < endOf(own.series));

    const kept = benchmarks.get(benchmark);
    const known = label(kept ?? NOT_YET);
    if (!lacksBenchmark(kept ?? NOT_YET, known)) return known;
    const forceRefresh = !!kept && (kept.failed.has(ticker) || Date.now() - kept.fetchedAt > GAP_KEPT_MS);
    const market = await benchmarks.forceFetch(benchmark, { context: signal, forceRefresh });
    const labelled = label(market);
    if (lacksBenchmark(market, labelled)) market.failed.add(ticker);
    return labelled;
  };
}

/** A return whose day is still to come is not worth a request. */
function lacksOwnReturn(row: UnlabelledRow): boolean {
  const dates = returnDates(row);
  return TARGETS.some((target) => {
    const date = dates[target];
    return (
      date !== null && date <= today() && (row.lacksDays || typeof row.outcomes?.[target].value !== 'number')
    );
  });
}

function dayZeroIn(row: UnlabelledRow): number[] {
  const { reaction } = returnDates(row);
  return reaction === null ? [] : [dayNumber(reaction)];
}

/** A provider restates its history and forgets a firm that is delisted, so what is stored stands. */
function outcomesWith(row: UnlabelledRow, own: History, market: History): Outcomes {
  const found = { outcomes: outcomesOf({ ...row, ownReturn: null }, own.on, market.on), benchmark: null };
  const { outcomes } = row.outcomes ? filledIn({ outcomes: row.outcomes, benchmark: null }, found) : found;
  // Or a row without a return would have the benchmark's only if another ticker had fetched that first.
  for (const outcome of Object.values(outcomes)) if (outcome.value === null) outcome.benchmark = null;
  return outcomes;
}

function hasNoBenchmark(outcomes: Outcomes): boolean {
  return Object.values(outcomes).some(({ value, benchmark }) => value !== null && benchmark === null);
}

function today(): string {
  return dateInNewYork(Date.now());
}

async function historyOf(
  provider: PriceProvider,
  ticker: string,
  from: string,
  to: string,
  signal: AbortSignal,
): Promise<History> {
  const bars = await provider.bars(ticker, from, to, signal);
  if (!bars) return { on: () => 'no_prices', series: NO_DAYS };
  const days = new Map(returnsOfBars(bars).map((day) => [day.date, day]));
  const closes = [...days.values()].map((day) => day.closeToClose);
  return { on: (date) => days.get(date) ?? 'missing_price', series: seriesOf([...days.keys()], closes) };
}
