import type { Problem } from '../../core/disclosure/disclosure.ts';
import {
  type Bar,
  basisOf,
  type DailyReturn,
  isClearSplit,
  ROUNDING,
  returnsOfBars,
} from '../../core/market/daily-returns.ts';
import { BarList } from './bar-list.ts';
import { joinParts, type Part, Series } from './series.ts';

/** A PERMNO where the file has them, and otherwise a ticker's key. */
export type SecurityKey = number | string;

/** What all the files hold of one security. */
export class History {
  /** Whether some file gives nothing by which to adjust its closes. */
  unadjusted = false;
  files = 0;
  private readonly parts: Part[] = [];
  private readonly ends: Bar[] = [];
  /** The bars that are alone in their files, in one list: a series for each would take thirty times the memory. */
  private days = new BarList();
  private readonly dayPaths: string[] = [];

  constructor(private readonly key: SecurityKey) {}

  /** One file's bars, in order of date. */
  add(path: string, bars: Bar[]): void {
    const [first, last] = [bars[0] as Bar, bars.at(-1) as Bar];
    const basis = basisOf(bars);
    this.files++;
    this.unadjusted ||= basis === 'close';
    if (first === last) this.days.add(first, this.dayPaths.push(path) - 1);
    else {
      this.parts.push({ path, basis, series: new Series(returnsOfBars(bars, basis)) });
      if (basis !== 'total return') this.ends.push(first, last);
    }
  }

  /** Once, after the last file. */
  toSeries(report: (problem: Problem) => void): Series {
    const disagree = (what: string, date: string, [other, origin = '']: (string | undefined)[]): void =>
      report({ origin, problem: `${other} gives ${this.key} ${what} on ${date}, so neither is used` });
    const { bars: days, conflicts } = this.days.sorted();
    this.days = new BarList();
    for (const { date, lines } of conflicts) {
      const paths = lines.map((index) => this.dayPaths[index]);
      disagree('other prices', date, paths);
    }
    const parts = this.parts.splice(0);
    if (days.length > 0 || this.files > 1) {
      const basis = basisOf(days) === 'total return' ? 'total return' : 'close';
      const series = new Series(returnsAcrossFiles(days, this.ends));
      parts.unshift({ path: 'a pair of other files', basis, series });
    }
    return joinParts(parts, (date, paths) => disagree('another return', date, paths));
  }
}

/**
 * The returns between files: `days` are each alone in their file, and `ends` are the first and last of longer ones.
 * Each file may have been restated on another day, so these rest on the closes as they were traded.
 */
function returnsAcrossFiles(days: Bar[], ends: Bar[]): DailyReturn[] {
  if (basisOf(days) === 'total return') return returnsOfBars(days);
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
  return returnsOfBars(traded, 'close').map((day) =>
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
