import { closingTime, previousTradingDay } from '../../../core/market/calendar.ts';
import type { Bar } from '../../../core/market/daily-returns.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import type { ProviderName } from './names.ts';
import type { FetchBars, ProviderAccess } from './price.ts';
import { tiingoBars } from './tiingo.ts';
import { yahooBars } from './yahoo.ts';

/** Until then, in New York, a day's bar may be a live quote or await the exchanges' corrections. */
const FINAL_AT = '20:00:00';

export interface PriceProvider {
  name: string;
  /** The finished sessions, in order and from one reply. The first has no close before it, and so no return. */
  bars: FetchBars;
}

type ProviderOptions = ProviderAccess & { name: ProviderName; now?: (() => number) | undefined };

export function openProvider({ name, now = Date.now, ...options }: ProviderOptions): PriceProvider {
  const fetchBars = name === 'tiingo' ? tiingoBars(options) : yahooBars(options);
  return {
    name,
    async bars(ticker, from, to, signal) {
      const finished = lastFinishedSession(now());
      const [last = to] = [to, finished].sort();
      if (last < from) return [];
      // Both write a class with a dash, as in BRK-B. A caret marks an index, as in ^GSPC.
      const symbol = (ticker.startsWith('^') ? '^' : '') + tickerKey(ticker);
      const bars = await fetchBars(encodeURIComponent(symbol), from, last, signal);
      return bars && sessionsOf(bars.filter(({ date }) => from <= date && date <= last));
    },
  };
}

/** The latest day that a provider gives a bar for. */
export function lastFinishedSession(now: number): string {
  const time = formatNewYork(now);
  const today = time.slice(0, 10);
  return closingTime(today) && time.slice(11) >= FINAL_AT ? today : (previousTradingDay(today) ?? '');
}

/** A row on a holiday would hide the close before it. Yahoo can follow a day's bar with a quote of that day. */
function sessionsOf(bars: Bar[]): Bar[] {
  const byDate = new Map<string, Bar>();
  for (const bar of bars) {
    if (bar.close && closingTime(bar.date) && !byDate.has(bar.date)) byDate.set(bar.date, bar);
  }
  return [...byDate.values()].sort((a, b) => (a.date < b.date ? -1 : 1));
}
