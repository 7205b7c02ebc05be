import { type Event, knownOrNull, windowMeasurer } from '../../core/market/abnormal-returns.ts';
import { dayNumber } from '../../core/market/calendar.ts';
import { type DailySeries, NO_DAYS, withGapsFilled } from '../../core/market/daily-series.ts';
import { type WindowPlan, windowName } from '../../core/market/event-windows.ts';
import { dayZeroOf } from '../../core/market/returns.ts';
import type { Target, UnlabelledReason } from '../../core/market/target.ts';
import { tickerKey } from '../../core/market/ticker.ts';
import type { FullRow } from '../../core/report/columns.ts';
import type { Queries } from '../database.ts';
import { loadDailyReturns } from '../runs/daily-returns.ts';

export interface PricedRow extends FullRow {
  target: Target;
  /** The name under which its run keeps its daily returns. */
  security: string | null;
  benchmark: string | null;
}

/**
 * Gives rows of one run their windows, and their return if their target is a window. The daily returns are the run's,
 * except where `given` has others.
 */
export async function giveWindows(
  db: Queries,
  run: number,
  rows: PricedRow[],
  plan: WindowPlan,
  given?: (security: string) => DailySeries,
): Promise<void> {
  const benchmarks = new Map(
    [...new Set(rows.flatMap((row) => row.benchmark ?? []))].map((it) => [it, tickerKey(it)]),
  );
  const securities = [...new Set([...rows.flatMap((row) => row.security ?? []), ...benchmarks.values()])];
  const series = await loadDailyReturns(db, run, securities);
  if (given)
    for (const each of securities) series.set(each, withGapsFilled(given(each), series.get(each) ?? NO_DAYS));

  const eventOf = (row: PricedRow, date: string | null): Event | UnlabelledReason => {
    if (date === null) return 'outside_calendar';
    const { reason } = row.outcomes.reaction;
    if (row.security === null) return reason ?? 'no_daily_returns';
    const benchmark = series.get(benchmarks.get(row.benchmark ?? '') ?? '') ?? NO_DAYS;
    return { day: dayNumber(date), own: series.get(row.security) ?? NO_DAYS, benchmark };
  };
  const [measure, names] = [windowMeasurer(plan), plan.windows.map<string>(windowName)];
  for (const row of rows) {
    const date = dayZeroOf(row, row.outcomes);
    row.windows = measure(eventOf(row, date));
    const at = names.indexOf(row.target);
    if (at === -1) continue;
    row.window = plan.windows[at];
    row.returnDate = date;
    row.return = knownOrNull(row.windows.values[2 * at]);
  }
}
