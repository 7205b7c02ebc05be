// A fixed locale: the same results give the same bytes on every machine.
const LOCALE = 'en-US';

export function count(n: number): string {
  return n.toLocaleString(LOCALE);
}

/** "1 row", "2,000 rows". */
export function counted(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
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
