import { LRUCache } from 'lru-cache';
import { CALENDAR, previousTradingDay } from '../../../core/market/calendar.ts';
import { dailyReturns } from '../../../core/market/daily-returns.ts';
import { outcomesOf, type ReturnsOn, returnDates } from '../../../core/market/returns.ts';
import { type Outcomes, TARGETS } from '../../../core/market/target.ts';
import { dateInNewYork } from '../../../core/market/time.ts';
import type { UnlabelledRow } from '../../../db/runs/missing-returns.ts';
import type { PriceProvider } from '../../clients/prices/provider.ts';

const BENCHMARK_KEPT_MS = 3_600_000;
/** So that a gap in the benchmark costs a request now and then, and not one for each ticker. */
const GAP_KEPT_MS = 60_000;

interface Benchmark {
  on: ReturnsOn;
  fetchedAt: number;
  /** The tickers that found a gap in it. One that comes back is a new try, and gets a new copy. */
  failed: Set<string>;
}

export interface Labelling {
  ticker: string;
  benchmark: string;
  rows: UnlabelledRow[];
}

export type Labelled = { position: number; outcomes: Outcomes }[];

const NOT_YET: ReturnsOn = () => 'missing_price';

/** Fills in what one ticker's rows lack. Both closes of a return come from one response. */
export function labelWith(
  provider: PriceProvider,
): (labelling: Labelling, signal: AbortSignal) => Promise<Labelled> {
  const benchmarks = new LRUCache<string, Benchmark, AbortSignal>({
    max: 4,
    ttl: BENCHMARK_KEPT_MS,
    fetchMethod: async (ticker, _, { context }) => ({
      on: await historyOf(provider, ticker, CALENDAR.first, today(), context),
      fetchedAt: Date.now(),
      failed: new Set(),
    }),
  });

  return async ({ ticker, benchmark, rows }, signal) => {
    const dates = rows.flatMap(datesWithoutReturn).filter((date) => date <= today());
    const [first, last] = [dates.sort()[0], dates.at(-1)];
    const own =
      first && last
        ? await historyOf(provider, ticker, previousTradingDay(first) ?? first, last, signal)
        : NOT_YET;
    const label = (market: ReturnsOn): Labelled =>
      rows.map((row) => ({
        position: row.position,
        outcomes: filledIn(row.outcomes, outcomesOf({ ...row, ownReturn: null }, own, market)),
      }));

    const kept = benchmarks.get(benchmark);
    const known = label(kept?.on ?? NOT_YET);
    if (!lacksBenchmark(known)) return known;
    const forceRefresh = !!kept && (kept.failed.has(ticker) || Date.now() - kept.fetchedAt > GAP_KEPT_MS);
    const market = await benchmarks.forceFetch(benchmark, { context: signal, forceRefresh });
    const labelled = label(market.on);
    if (lacksBenchmark(labelled)) market.failed.add(ticker);
    return labelled;
  };
}

function datesWithoutReturn(row: UnlabelledRow): string[] {
  const dates = returnDates(row);
  return TARGETS.flatMap((target) =>
    typeof row.outcomes?.[target].value === 'number' ? [] : (dates[target] ?? []),
  );
}

/** A provider restates its history and forgets a firm that is delisted, so what is stored stands. */
function filledIn(stored: Outcomes | null, found: Outcomes): Outcomes {
  const outcomes = { ...found };
  for (const target of TARGETS) {
    const [old, fresh] = [stored?.[target], found[target]];
    const kept = old && old.value !== null ? old : { ...fresh, benchmark: old?.benchmark ?? null };
    const fills = kept.value !== null && kept.date === fresh.date;
    outcomes[target] = { ...kept, benchmark: kept.benchmark ?? (fills ? fresh.benchmark : null) };
  }
  return outcomes;
}

function lacksBenchmark(rows: Labelled): boolean {
  return rows.some(({ outcomes }) =>
    Object.values(outcomes).some(({ value, benchmark }) => value !== null && benchmark === null),
  );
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
): Promise<ReturnsOn> {
  const bars = await provider.bars(ticker, from, to, signal);
  if (!bars) return () => 'no_prices';
  const days = new Map(dailyReturns(bars).map((day) => [day.date, day]));
  return (date) => days.get(date) ?? 'missing_price';
}
