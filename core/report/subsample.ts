import { closest } from 'fastest-levenshtein';
import { meansNoValue, numberIn } from '../cell-numbers.ts';
import { InputError } from '../errors.ts';
import { CONTROLS, windowOfColumn } from '../market/event-windows.ts';
import { firstFew, quoted } from '../quoted.ts';
import type { Column } from './columns.ts';
import { count } from './numbers.ts';

/** Enough for Fama and French's 49 industries. */
const MOST_GROUPS = 50;
/** Fractions with more values than this are measurements, and no codes. */
const MOST_FRACTIONS = 10;
const USUAL_QUANTILES = 5;

const CONDITION = /^\s*([^<>=!]+?)\s*(<=|>=|!=|==?|<|>)\s*([^<>=].*?|)\s*$/s;
const DATE = /^\d{4}-\d\d-\d\d/;
/** Their cells hold several words, of which any one can be asked for. */
const LISTS = ['items', 'flags'];

/** Whether an operator holds, given the sign of the cell less the value. */
const ORDERS: Record<string, (sign: number) => boolean> = {
  '<': (sign) => sign < 0,
  '<=': (sign) => sign <= 0,
  '>': (sign) => sign > 0,
  '>=': (sign) => sign >= 0,
};

/** Of the return date, by which rows are also split and clustered. */
const PERIODS: Record<string, (date: string) => string> = {
  year: (date) => date.slice(0, 4),
  quarter: (date) => `${date.slice(0, 4)}-Q${Math.ceil(Number(date.slice(5, 7)) / 3)}`,
  month: (date) => date.slice(0, 7),
};

export interface Group<Row> {
  name: string;
  rows: Row[];
}

/** Beside the columns there are the periods, `item` and `flag`, unless a column has that name. `asker` is for the message. */
export function findColumn<Row>(columns: Column<Row>[], name: string, asker: string): Column<Row> {
  const all = new Map([
    ...columns.flatMap(derivedFrom),
    ...columns.map((column) => [column[0], column] as const),
  ]);
  const found = all.get(name);
  if (found) return found;
  const names = [...all.keys()];
  const same = names.find((each) => each.toLowerCase() === name.toLowerCase());
  const advice = (!same && windowAdvice(name)) || `did you mean ${quoted(same ?? closest(name, names))}?`;
  throw new InputError(`${asker} names ${quoted(name)}, which is no column; ${advice}`);
}

function derivedFrom<Row>(column: Column<Row>): [name: string, column: Column<Row>][] {
  const [name, cell] = column;
  if (LISTS.includes(name)) return [[name.slice(0, -1), column]];
  if (name !== 'return_date') return [];
  return Object.entries(PERIODS).map(([period, periodOf]) => [
    period,
    [period, (row) => cell(row) && periodOf(String(cell(row)))],
  ]);
}

/** The nearest name to a window's is that of other days, which is not what was meant. */
function windowAdvice(name: string): string | undefined {
  const window = windowOfColumn(name);
  if (window) return `a stored run has it with --windows ${window.from}:${window.to}.`;
  return CONTROLS.some((control) => control === name) ? 'a stored run has it with any --windows.' : undefined;
}

/** A cell's values: none if it is empty, and several only for a list. `NA` is a ticker. */
export function valuesIn<Row>([name, cell]: Column<Row>, row: Row): string[] {
  const text = String(cell(row) ?? '').trim();
  if (text === '' || (name !== 'ticker' && meansNoValue(text))) return [];
  return LISTS.includes(name) ? [...new Set(text.split(/\s+/))] : [text];
}

/** The rows that meet every condition, such as `form=8-K` or `size>10`. It refuses to leave none. */
export function rowsWhere<Row>(conditions: string[], columns: Column<Row>[], all: Row[]): Row[] {
  if (all.length === 0) return all;
  const tests = conditions.map((condition) => testOf(condition, columns));
  return tests.reduce((rows, { column, holds }, nth) => {
    const kept = rows.filter((row) => holds(valuesIn(column, row)));
    if (kept.length > 0) return kept;
    const values = [...new Set(rows.flatMap((row) => valuesIn(column, row)))].sort(byValue);
    throw new InputError(
      `no row meets --where ${conditions.slice(0, nth + 1).join(' and ')}; ${column[0]} is ${firstFew(values.map(quoted), 8) || 'empty'}.`,
    );
  }, all);
}

function testOf<Row>(
  condition: string,
  columns: Column<Row>[],
): { column: Column<Row>; holds: (values: string[]) => boolean } {
  const [, name, operator = '', value = ''] = CONDITION.exec(condition) ?? [];
  if (name === undefined)
    throw new InputError(
      `--where ${quoted(condition)} must be a column, one of = != < <= > >=, and a value, in quotes for the shell, as in --where "size>10".`,
    );
  const column = findColumn(columns, name, '--where');
  const order = ORDERS[operator];
  if (order) {
    const signOf = comparedWith(value, condition);
    return { column, holds: (values) => values.some((each) => order(signOf(each))) };
  }
  const isWanted = operator !== '!=';
  if (value === '') return { column, holds: (values) => (values.length === 0) === isWanted };
  const wanted = new Set([value, ...value.split(',')].map(keyOfValue));
  const matches = (each: string): boolean =>
    wanted.has(keyOfValue(each)) || wanted.has(DATE.exec(each)?.[0] ?? each);
  // An unknown value is neither equal nor unequal, but an empty list is known.
  const isList = LISTS.includes(column[0]);
  return { column, holds: (values) => (isList || values.length > 0) && values.some(matches) === isWanted };
}

/** Letter case and the kind of space do not count, nor how a number is spelt: `1004` is `001004` and `1004.0`. */
export function keyOfValue(text: string): string {
  const [, whole, fraction] = /^0*(\d+)(?:\.(\d*?)0*)?$/.exec(text.trim()) ?? [];
  if (whole === undefined) return text.trim().toLowerCase().replace(/\s+/g, ' ');
  return fraction ? `${whole}.${fraction}` : whole;
}

function comparedWith(value: string, condition: string): (cell: string) => number {
  const isDate = DATE.exec(value)?.[0] === value;
  const read = (text: string): number | string | null =>
    isDate ? (DATE.exec(text)?.[0] ?? null) : numberIn(text);
  const limit = read(value);
  if (limit === null)
    throw new InputError(`--where ${quoted(condition)} must end in a number, or a date like 2024-05-02.`);
  return (cell) => {
    const own = read(cell);
    if (own === null)
      throw new InputError(
        `--where ${quoted(condition)} meets ${quoted(cell)}, which is not plainly ${isDate ? 'a date like 2024-05-02' : 'one number'}.`,
      );
    return Number(own > limit) - Number(own < limit);
  };
}

function byValue(a: string, b: string): number {
  const [first, second] = [numberIn(a), numberIn(b)];
  if (first !== null && second !== null) return first - second;
  return Number(first === null) - Number(second === null) || a.localeCompare(b, 'en-US');
}

/**
 * A group for each value of a column, or for each quantile of one with many numbers; `size:3` asks for thirds.
 * A row is in a group for each of its items. Rows without a value come last.
 */
export function groupsBy<Row>(by: string, columns: Column<Row>[], rows: Row[]): Group<Row>[] {
  if (rows.length === 0) return [];
  const [, stem = by, parts] = columns.some(([name]) => name === by) ? [] : (/^(.+):(\d+)$/.exec(by) ?? []);
  const column = findColumn(columns, stem, '--by');
  const values = rows.map((row) => valuesIn(column, row));
  const nameOf = groupNames(by, values.flat(), parts === undefined ? undefined : Number(parts));
  const groups = new Map([...new Set(nameOf.values())].map((name): [string, Row[]] => [name, []]));
  for (const [at, row] of rows.entries())
    for (const name of new Set(values[at]?.map((value) => nameOf.get(value) as string)))
      groups.get(name)?.push(row);
  return [
    ...[...groups].map(([name, members]) => ({ name, rows: members })),
    { name: '(empty)', rows: rows.filter((_, at) => values[at]?.length === 0) },
  ].filter((group) => group.rows.length > 0);
}

/** The group of each value, in the groups' order. */
function groupNames(by: string, values: string[], parts: number | undefined): Map<string, string> {
  const distinct = [...new Set(values)];
  const word = distinct.find((value) => numberIn(value) === null);
  if (parts !== undefined) {
    if (parts < 2 || parts > MOST_GROUPS)
      throw new InputError(`--by ${quoted(by)} must ask for 2 to ${MOST_GROUPS} quantiles.`);
    if (word !== undefined)
      throw new InputError(`--by ${quoted(by)} asks for quantiles, but ${quoted(word)} is not a number.`);
    return quantileNames(values, parts);
  }
  // Items and codes with leading zeros look like numbers, and have no order.
  const isAmount = word === undefined && !/^items?$/.test(by) && !distinct.some((it) => /^0\d/.test(it));
  const most = distinct.every((value) => Number.isInteger(numberIn(value))) ? MOST_GROUPS : MOST_FRACTIONS;
  if (isAmount && distinct.length > most) return quantileNames(values, USUAL_QUANTILES);
  const spellings = new Map(distinct.map((value) => [keyOfValue(value), value]));
  if (spellings.size > MOST_GROUPS)
    throw new InputError(
      `--by ${quoted(by)} gives ${count(spellings.size)} groups, and the most is ${MOST_GROUPS}; choose some with --where, or group by a coarser column.`,
    );
  return new Map(distinct.sort(byValue).map((value) => [value, spellings.get(keyOfValue(value)) as string]));
}

/** Equal values stay together, so there may be fewer groups. Each is named by its place and its range. */
function quantileNames(values: string[], parts: number): Map<string, string> {
  const sorted = values
    .map((text) => ({ text, value: numberIn(text) as number }))
    .sort((a, b) => a.value - b.value);
  const quantiles = Array.from({ length: parts }, (): typeof sorted => []);
  let part = 0;
  for (const [at, each] of sorted.entries()) {
    if (each.value !== sorted[at - 1]?.value) part = Math.floor((at * parts) / sorted.length);
    quantiles[part]?.push(each);
  }
  return new Map(
    quantiles.flatMap((members, at) => {
      const ends = [members[0], members.at(-1)].map((end) => Number(end?.value.toPrecision(6)));
      const name = `Q${at + 1}: ${[...new Set(ends)].join(' to ')}`;
      return members.map(({ text }): [string, string] => [text, name]);
    }),
  );
}
