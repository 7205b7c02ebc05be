import { meansNoValue, numberIn } from '../cell-numbers.ts';
import { InputError } from '../errors.ts';
import { lengthOf, windowOfColumn } from '../market/event-windows.ts';
import { tickerKey } from '../market/ticker.ts';
import { quoted } from '../quoted.ts';
import type { Column } from '../report/columns.ts';
import { findColumn, keyOfValue } from '../report/subsample.ts';
import type { Observations } from './regress.ts';

/** Each column is read once, when a formula first names it. */
export function observationsOf<Row>(columns: Column<Row>[], rows: Row[]): Observations {
  const reader = <Value>(read: (name: string, cell: string | number) => Value, empty: Value) => {
    const known = new Map<string, Value[]>();
    const valuesOf = (name: string): Value[] => {
      const [, cellOf] = findColumn(columns, name, 'a formula');
      return rows.map(cellOf).map((cell) => (cell === null ? empty : read(name, cell)));
    };
    return (name: string): Value[] =>
      known.get(name) ?? (known.set(name, valuesOf(name)).get(name) as Value[]);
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
