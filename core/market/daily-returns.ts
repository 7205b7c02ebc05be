import { previousTradingDay } from './calendar.ts';

/** One security on one trading day. `open`, `close` and `dividend` share a basis. Null is unknown. */
export interface Bar {
  date: string;
  open: number | null;
  close: number | null;
  adjustedOpen?: number | null;
  adjustedClose?: number | null;
  /** New shares for each old one, from this day on: 1 on most days, and null if the source does not say. */
  split?: number | null;
  dividend?: number | null;
  /** Running factors, of which only the change from day to day counts: close / `divisor` * `dividendFactor`. */
  divisor?: number | null;
  dividendFactor?: number | null;
  /** A factor that may divide or multiply, and may be a running one or the day's own. */
  unclearFactor?: number | null;
  /** The source's own close-to-close return, as CRSP gives it. */
  totalReturn?: number | null;
}

export interface DailyReturn {
  date: string;
  closeToClose: number | null;
  openToClose: number | null;
  /** Why `closeToClose` is held out. */
  suspectedSplit: boolean;
}

/** What close-to-close returns are made from, best first. */
export const BASES = ['total return', 'adjusted close', 'close and splits', 'close'] as const;
export type Basis = (typeof BASES)[number];

/** Prices rounded to a cent move a return by less than this. */
export const ROUNDING = 0.002;

/** From here on, a split moves a price more than news is likely to. */
export function isClearSplit(split: number): boolean {
  return Math.max(split, 1 / split) >= 1.4;
}

/** The fewest and the most days from one bar to the next, whatever holidays fall between. */
const PERIODS = { weekly: [4, 10], monthly: [25, 35] } as const;

/** A week's or a month's return would pass for a day's. Bars of chosen days alone have no such rhythm. */
export function longerPeriodOf(bars: Pick<Bar, 'date'>[]): string | null {
  if (bars.length < 5) return null;
  // A download's last bar is often of the day on which it was made.
  const keepsTo = ([fewest, most]: readonly [number, number]): boolean =>
    bars.slice(1, -1).every(({ date }, at) => {
      const days = (Date.parse(date) - Date.parse((bars[at] as Bar).date)) / 86_400_000;
      return fewest <= days && days <= most;
    });
  return Object.entries(PERIODS).find(([, range]) => keepsTo(range))?.[0] ?? null;
}

export function basisOf(bars: Bar[]): Basis {
  if (bars.some((bar) => typeof bar.totalReturn === 'number')) return 'total return';
  if (bars.some((bar) => bar.adjustedClose)) return 'adjusted close';
  return bars.some((bar) => bar.split || bar.divisor) ? 'close and splits' : 'close';
}

/**
 * A return for each bar. The bars must be in order of date and from one download: history is restated after
 * every split and dividend, so a close from another download may be on another basis.
 */
export function returnsOfBars(bars: Bar[], basis: Basis = basisOf(bars)): DailyReturn[] {
  return bars.map((bar, index) => {
    const before = bars[index - 1]?.date === previousTradingDay(bar.date) ? bars[index - 1] : undefined;
    const value = closeToClose(before, bar, basis);
    const suspectedSplit =
      basis === 'close' && value !== null && (looksLikeSplit(1 / (1 + value)) || isUnexplained(before, bar));
    return {
      date: bar.date,
      closeToClose: suspectedSplit ? null : value,
      openToClose: change(bar.open, bar.close) ?? change(bar.adjustedOpen, bar.adjustedClose),
      suspectedSplit,
    };
  });
}

function closeToClose(before: Bar | undefined, bar: Bar, basis: Basis): number | null {
  if (basis === 'adjusted close') return adjustedChange(before?.adjustedClose, bar);
  if (basis === 'total return') {
    // After a day without a price, CRSP's return reaches back to the last day that had one.
    const stretched = before && !before.close && (bar.close || typeof before.totalReturn !== 'number');
    return stretched ? null : (bar.totalReturn ?? null);
  }
  if (!before?.close || !bar.close) return null;
  const shares = newShares(before, bar, before.close / bar.close);
  if (shares === null) return null;
  if (before.dividendFactor && bar.dividendFactor)
    return change(before.close * before.dividendFactor, bar.close * bar.dividendFactor * shares);
  const dividend = bar.dividend ?? 0;
  // CRSP gives a spin-off twice: as an amount, and as a factor of the same worth.
  const counted = shares > 1 && Math.abs(shares - 1 - dividend / bar.close) < ROUNDING;
  return change(before.close, (bar.close + (counted ? 0 : dividend)) * shares);
}

/** For each old share. Null if the source has a running factor, and lacks it on either day. */
function newShares(before: Bar, bar: Bar, priceRatio: number): number | null {
  if (before.divisor && bar.divisor) return splitStillInPrices(before.divisor / bar.divisor, priceRatio);
  if (!bar.split && bar.divisor !== undefined) return null;
  const unclear = unclearChange(before, bar);
  return splitStillInPrices(bar.split ?? (isClearSplit(unclear) ? unclear : 1), priceRatio);
}

function unclearChange(before: Bar | undefined, bar: Bar): number {
  return (before?.unclearFactor ?? 1) / (bar.unclearFactor ?? 1);
}

/** The prices show which way a large factor goes, but not a small one. */
export function isUnexplained(before: Bar | undefined, bar: Bar): boolean {
  const unclear = unclearChange(before, bar);
  return Math.abs(unclear - 1) > ROUNDING && !isClearSplit(unclear);
}

/** A file that grows by a row each night keeps adjusted closes that no later split has restated. */
function adjustedChange(before: number | null | undefined, { adjustedClose, split }: Bar): number | null {
  if (!before || !adjustedClose) return null;
  const shares = split && isClearSplit(split) ? splitStillInPrices(split, before / adjustedClose) : 1;
  return change(before, adjustedClose * shares);
}

/** Sources write a 4-for-1 split as 4 or as 0.25, beside closes that may already allow for it. */
function splitStillInPrices(split: number, priceRatio: number): number {
  if (!isClearSplit(split)) return split;
  const misfit = (shares: number): number => Math.abs(Math.log(priceRatio / shares));
  return [1, 1 / split].reduce((best, shares) => (misfit(shares) < misfit(best) ? shares : best), split);
}

/** Any ratio beyond 1.8 is within a day's move of some whole split. Below it, only 3-for-2 is common. */
function looksLikeSplit(priceRatio: number): boolean {
  return Math.max(priceRatio, 1 / priceRatio) >= 1.8 || Math.abs(priceRatio / 1.5 - 1) <= 0.04;
}

function change(from: number | null | undefined, to: number | null | undefined): number | null {
  return from && to ? to / from - 1 : null;
}
