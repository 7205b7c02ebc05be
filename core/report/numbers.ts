// A fixed locale: the same results give the same bytes on every machine.
const LOCALE = 'en-US';

export function count(n: number): string {
  return n.toLocaleString(LOCALE);
}

/** "1 row", "2,000 rows". */
export function counted(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
}

export function dollars(value: number): string {
  return value.toLocaleString(LOCALE, { style: 'currency', currency: 'USD' });
}

export function signedPercent(share: number): string {
  return share.toLocaleString(LOCALE, {
    style: 'percent',
    minimumFractionDigits: 2,
    signDisplay: 'exceptZero',
  });
}

export function signedDecimal(value: number): string {
  const digits = { minimumFractionDigits: 4, maximumFractionDigits: 4 };
  return value.toLocaleString(LOCALE, { ...digits, signDisplay: 'exceptZero' });
}

/** Three decimals, as the tables give them. */
export function figure(value: number | null): string {
  return value === null ? 'n/a' : value.toFixed(3);
}

export function range(interval: [number, number] | null, write: (value: number) => string = figure): string {
  return interval ? `${write(interval[0])} to ${write(interval[1])}` : 'n/a';
}

export function signedFigure(value: number | null): string {
  const digits = { minimumFractionDigits: 3, maximumFractionDigits: 3 };
  return value === null ? 'n/a' : value.toLocaleString(LOCALE, { ...digits, signDisplay: 'exceptZero' });
}
