import { meansNoValue, numberIn } from '../cell-numbers.ts';
import { InputError } from '../errors.ts';
import { lengthOf, windowOfColumn } from '../market/event-windows.ts';
import { tickerKey } from '../market/ticker.ts';
import { quoted } from '../quoted.ts';
import type { Column } from '../report/columns.ts';
import { findColumn, keyOfValue } from '../report/subsample.ts';
import type { Observations } from './regress.ts';

const PERIODS: Record<string, (date: string) => string> = {
  year: (date) => date.slice(0, 4),
  quarter: (date) => `${date.slice(0, 4)}-Q${Math.ceil(Number(date.slice(5, 7)) / 3)}`,
  month: (date) => date.slice(0, 7),
};

/** Adds the year, quarter and month of the return date, unless a column has that name. */
export function withPeriods(columns: Column<number>[]): Column<number>[] {
  const [, dateOf] = findColumn(columns, 'return_date', 'a regression');
  const periods = Object.entries(PERIODS).map(
    ([name, periodOf]): Column<number> => [
      name,
      (row) => {
        const date = dateOf(row, row);
        return date === null ? null : periodOf(String(date));
      },
    ],
  );
  return [...columns, ...periods.filter(([name]) => !columns.some(([taken]) => taken === name))];
}

/** Of columns whose rows are their places. Each is read once, and only in the `chosen` rows. */
export function observationsOf(columns: Column<number>[], size: number, chosen: number[]): Observations {
  const reader = <Value>(read: (name: string, cell: string | number) => Value, empty: Value) => {
    const known = new Map<string, Value[]>();
    return (name: string): Value[] => {
      let values = known.get(name);
      if (values) return values;
      const [, cellAt] = findColumn(columns, name, 'a formula');
      values = new Array<Value>(size).fill(empty);
      for (const row of chosen) {
        const cell = cellAt(row, row);
        if (cell !== null) values[row] = read(name, cell);
      }
      known.set(name, values);
      return values;
    };
  };
  return { numbers: reader(numberOf, Number.NaN), labels: reader(labelOf, null) };
}

function numberOf(name: string, cell: string | number): number {
  const value = numberIn(cell);
  if (value !== null || meansNoValue(String(cell).trim())) return value ?? Number.NaN;
  const score = name.endsWith('_label')
    ? `use ${name.replace(/label$/, name === 'finbert_label' ? 'tone' : 'score')}, or `
    : '';
  throw new InputError(
    `the column ${quoted(name)} holds ${quoted(cell)}, which is not plainly one number; ${score}put it after a | to give each of its values a fixed effect.`,
  );
}

/** `NA` is a ticker, and `none` may be a measure's label. */
function labelOf(name: string, cell: string | number): string | null {
  const text = String(cell).trim();
  if (name === 'ticker') return tickerKey(text) || null;
  return meansNoValue(text) && !(text && name.endsWith('_label')) ? null : keyOfValue(text);
}

/** The trading days that a column such as `car_2_20` or `vol_m5_m1` spans. Any other spans one. */
export function daysSpanned(name: string): number {
  const window = windowOfColumn(name);
  return window ? lengthOf(window) : 1;
}
