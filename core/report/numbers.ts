import prettyMs from 'pretty-ms';

// A fixed locale: the same results give the same bytes on every machine.
const LOCALE = 'en-US';

export function count(n: number): string {
  return n.toLocaleString(LOCALE);
}

/** "1 row", "2,000 rows". */
export function counted(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
}

/** "three", and digits from 10 on. */
export function inWords(n: number): string {
  return ['no', 'one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine'][n] ?? count(n);
}

export function dollars(value: number): string {
  return value.toLocaleString(LOCALE, { style: 'currency', currency: 'USD' });
}

export function percent(share: number): string {
  return `${Math.round(100 * share)}%`;
}

export function signedPercent(share: number): string {
  return share.toLocaleString(LOCALE, {
    style: 'percent',
    minimumFractionDigits: 2,
    signDisplay: 'exceptZero',
  });
}

/** Three decimals, as the tables give them. */
export function figure(value: number | null | undefined): string {
  return value?.toFixed(3) ?? 'n/a';
}

/** Two decimals, as for a Sharpe ratio. */
export function ratio(value: number | null): string {
  return value?.toFixed(2) ?? 'n/a';
}

export function range(interval: [number, number] | null, write: (value: number) => string = figure): string {
  return interval ? `${write(interval[0])} to ${write(interval[1])}` : 'n/a';
}

/** One call for every row scores 0.5 in every resample, which would look like a very exact estimate. */
export function accuracyRange(interval: [number, number] | null): string {
  return interval?.every((end) => end === 0.5) ? 'none: one call for all rows' : range(interval);
}

export function signedFigure(value: number | null): string {
  return value === null ? 'n/a' : signedDecimal(value, 3);
}

export function signedDecimal(value: number, decimals = 4): string {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString(LOCALE, { ...digits, signDisplay: 'exceptZero' });
}

export function rate(perSecond: number): string {
  if (perSecond === 0) return '';
  return perSecond < 1 ? `${(perSecond * 60).toFixed(1)}/min` : `${perSecond.toFixed(1)}/s`;
}

export function duration(seconds: number): string {
  return prettyMs(seconds * 1000, { unitCount: 2 });
}
