import { closingTime, nextTradingDay, previousTradingDay } from '../../../core/market/calendar.ts';
import { returnDates } from '../../../core/market/returns.ts';
import { formatNewYork, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import { openOf } from '../../../core/trading/rules.ts';
import type { Queries } from '../../../db/database.ts';
import { type DayPosition, loadDayPositions, loadRoundRows } from '../../../db/live/trading-day.ts';
import { loadPredicted, type PredictedRow } from '../../../db/results/run-rows.ts';

/** What the desk was told for one trading day. */
export interface TradingDay {
  positions: DayPosition[];
  /** The latest few of those whose first open is that day's. */
  signals: (PredictedRow & { signalledAt: number })[];
  signalled: number;
  /** Rows for that day that a round has found and not signalled. */
  unsignalled: number;
}

/** Today until the close, and then the next day on which the exchange opens. */
export function currentTradingDay(now: number): string {
  const [date, time] = formatNewYork(now).split('T') as [string, string];
  return time < (closingTime(date) ?? '') ? date : (nextTradingDay(date) ?? date);
}

export async function loadTradingDay(db: Queries, date: string, mostSignals: number): Promise<TradingDay> {
  const from = instantAt(previousTradingDay(date) ?? date, '00:00:00', NEW_YORK);
  const [positions, near] = await Promise.all([
    loadDayPositions(db, date),
    loadRoundRows(db, from, openOf(date)),
  ]);
  const found = near.filter((row) => returnDates(row).tradable === date);
  const sent = found.filter(({ signalledAt }) => signalledAt !== null);
  const latest = sent.slice(0, mostSignals);
  const times = new Map(latest.map((row) => [`${row.runName} ${row.position}`, row.signalledAt]));
  return {
    positions,
    signals: (await loadPredicted(db, latest)).map((row) => ({
      ...row,
      signalledAt: times.get(`${row.run} ${row.position}`) as number,
    })),
    signalled: sent.length,
    unsignalled: found.length - sent.length,
  };
}
