import {
  type Bar,
  basisOf,
  type DailyReturn,
  dailyReturns,
  isClearSplit,
  ROUNDING,
} from '../../core/market/daily-returns.ts';

/**
 * The returns between files: `days` are each alone in their file, and `ends` are the first and last of longer ones.
 * Each file may have been restated on another day, so these rest on the closes as they were traded.
 */
export function returnsAcrossFiles(days: Bar[], ends: Bar[]): DailyReturn[] {
  if (basisOf(days) === 'total return') return dailyReturns(days);
  const byDate = new Map([...ends.filter(looksTraded), ...days].map((bar) => [bar.date, bar]));
  const bars = [...byDate.values()].sort((a, b) => (a.date < b.date ? -1 : 1));
  const fromLonger = new Set(ends);
  const restated = new Set<string>();

  const traded = bars.map((bar, at): Bar => {
    const { date, open, close, adjustedOpen, adjustedClose, unclearFactor } = bar;
    const plain: Bar = { date, open, close, adjustedOpen, adjustedClose, unclearFactor };
    const before = bars[at - 1];
    const step = before && !bar.split ? adjustmentStep(before, bar) : 1;
    if (Math.abs(step - 1) <= ROUNDING) return { ...plain, split: bar.split, dividend: bar.dividend };
    // A split or a dividend on the day raises the adjustment, and one that came after it lowers it.
    const onTheDay =
      !fromLonger.has(bar) && !fromLonger.has(before as Bar) && (step > 1 || isClearSplit(step));
    if (!onTheDay) restated.add(date);
    return { ...plain, split: step };
  });
  return dailyReturns(traded, 'close').map((day) =>
    restated.has(day.date) ? { ...day, closeToClose: null, suspectedSplit: false } : day,
  );
}

/** Some vendors call an adjusted close just `Close`. Stocks of a dollar or more trade in whole cents. */
function looksTraded({ close }: Bar): boolean {
  return close !== null && (close < 1 || Math.abs(close - Number(close.toFixed(2))) < close * 2e-7);
}

/** By how much more the later close is adjusted than the earlier one. */
function adjustmentStep(before: Bar, bar: Bar): number {
  const ratio = (of: (bar: Bar) => number | null | undefined): number | null => {
    const [from, to] = [of(before), of(bar)];
    return from && to ? to / from : null;
  };
  return (
    ratio(({ adjustedClose, close }) => adjustedClose && close && adjustedClose / close) ??
    (ratio(({ dividendFactor }) => dividendFactor) ?? 1) / (ratio(({ divisor }) => divisor) ?? 1)
  );
}
