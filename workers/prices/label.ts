import { LRUCache } from 'lru-cache';
import { CALENDAR, previousTradingDay } from '../../core/market/calendar.ts';
import { dailyReturns } from '../../core/market/daily-returns.ts';
import { outcomesOf, type ReturnsOn, returnDates } from '../../core/market/returns.ts';
import { type Outcomes, TARGETS } from '../../core/market/target.ts';
import { dateInNewYork } from '../../core/market/time.ts';
import type { Labelling } from '../queue/source-jobs.ts';
import type { PriceProvider } from './providers/provider.ts';

const BENCHMARK_KEPT_MS = 3_600_000;

interface History {
  on: ReturnsOn;
  /** The date of its last bar. */
  through: string | null;
}

const NOT_YET: History = { on: () => 'missing_price', through: null };

/** The prices stage: labels one ticker's rows. Both closes of a return come from one response. */
export function labelWith(
  provider: PriceProvider,
): (labelling: Labelling, signal: AbortSignal) => Promise<{ position: number; outcomes: Outcomes }[]> {
  const benchmarks = new LRUCache<string, History, AbortSignal>({
    max: 4,
    ttl: BENCHMARK_KEPT_MS,
    fetchMethod: (ticker, _, { context }) => historyOf(provider, ticker, CALENDAR.first, today(), context),
  });
  async function benchmarkThrough(date: string, ticker: string, signal: AbortSignal): Promise<History> {
    const through = benchmarks.get(ticker)?.through;
    return benchmarks.forceFetch(ticker, { context: signal, forceRefresh: !!through && through < date });
  }

  return async ({ ticker, benchmark, rows }, signal) => {
    const dates = rows.flatMap((row) => Object.values(returnDates(row)).flatMap((date) => date ?? []));
    const past = dates.filter((date) => date <= today()).sort();
    const [first, last] = [past[0], past.at(-1)];
    const own =
      first && last
        ? await historyOf(provider, ticker, previousTradingDay(first) ?? first, last, signal)
        : NOT_YET;
    const market = own.through ? await benchmarkThrough(own.through, benchmark, signal) : NOT_YET;
    return rows.map((row) => {
      const outcomes = outcomesOf({ ...row, ownReturn: null }, own.on, market.on);
      // A provider forgets a firm that is delisted, and a return that was known must not go with it.
      for (const target of TARGETS)
        if (row.outcomes && row.outcomes[target].value !== null) outcomes[target] = row.outcomes[target];
      return { position: row.position, outcomes };
    });
  };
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
  if (!bars) return { on: () => 'no_prices', through: null };
  const days = new Map(dailyReturns(bars).map((day) => [day.date, day]));
  return { on: (date) => days.get(date) ?? 'missing_price', through: bars.at(-1)?.date ?? null };
}
