import { groupBy } from '../../core/collections.ts';
import { BASES, type Basis, type DailyReturn, ROUNDING } from '../../core/market/daily-returns.ts';
import { type DailySeries, seriesOf } from '../../core/market/daily-series.ts';

/** One security's daily returns, in order of date, at 24 bytes a day. */
export class Series {
  private readonly dates: string[];
  private readonly closeToClose: Float64Array;
  private readonly openToClose: Float64Array;
  readonly suspectedSplits: Set<string>;

  constructor(days: DailyReturn[]) {
    this.dates = days.map((day) => day.date);
    this.closeToClose = new Float64Array(days.map((day) => day.closeToClose ?? Number.NaN));
    this.openToClose = new Float64Array(days.map((day) => day.openToClose ?? Number.NaN));
    this.suspectedSplits = new Set(days.filter((day) => day.suspectedSplit).map((day) => day.date));
  }

  get firstDate(): string | undefined {
    return this.dates[0];
  }

  on(date: string): DailyReturn | null {
    let [low, high] = [0, this.dates.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.dates[middle] as string) < date) low = middle + 1;
      else high = middle;
    }
    return this.dates[low] === date ? this.dayAt(date, low) : null;
  }

  closeToCloseSeries(): DailySeries {
    return seriesOf(this.dates, this.closeToClose);
  }

  days(): DailyReturn[] {
    return this.dates.map((date, index) => this.dayAt(date, index));
  }

  private dayAt(date: string, index: number): DailyReturn {
    const known = (value = Number.NaN): number | null => (Number.isNaN(value) ? null : value);
    return {
      date,
      closeToClose: known(this.closeToClose[index]),
      openToClose: known(this.openToClose[index]),
      suspectedSplit: this.suspectedSplits.has(date),
    };
  }
}

/** A security's returns from one file. */
export interface Part {
  path: string;
  basis: Basis;
  series: Series;
}

type OnDisagreement = (date: string, paths: [string, string]) => void;

/**
 * Joins returns and never prices, so that no return mixes two files' adjustments. Where files overlap, the best
 * basis wins, and then the last file. Equally good files that disagree leave the return unknown.
 */
export function joinParts(parts: Part[], onDisagreement: OnDisagreement): Series {
  if (parts[0] && parts.length === 1) return parts[0].series;
  const ranked = parts.toReversed().sort((a, b) => BASES.indexOf(a.basis) - BASES.indexOf(b.basis));
  const claims = groupBy(
    ranked.flatMap((part) => part.series.days().map((day) => ({ part, day }))),
    ({ day }) => day.date,
  );
  const days = [...claims.keys()].sort().map((date): DailyReturn => {
    const all = claims.get(date) ?? [];
    let disagreeing: [string, string] | undefined;
    const settle = (window: 'closeToClose' | 'openToClose'): number | null => {
      const [best, ...others] = all.filter(({ day }) => day[window] !== null);
      const value = best?.day[window] ?? null;
      if (!best || value === null) return null;
      const rival = others.find(
        ({ part, day }) =>
          part.basis === best.part.basis && Math.abs((day[window] ?? value) - value) > ROUNDING,
      );
      if (rival) disagreeing = [rival.part.path, best.part.path];
      return rival ? null : value;
    };
    const [closeToClose, openToClose] = [settle('closeToClose'), settle('openToClose')];
    if (disagreeing) onDisagreement(date, disagreeing);
    const suspectedSplit = closeToClose === null && all.some(({ day }) => day.suspectedSplit);
    return { date, closeToClose, openToClose, suspectedSplit };
  });
  return new Series(days);
}
