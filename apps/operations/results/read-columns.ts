import { statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import type { Column } from '../../../core/report/columns.ts';
import { attempt, readTable, type TableSpec, unusable } from '../../../workers/tables/read-table.ts';
import { TICKER_HEADERS, tickerIn } from '../../../workers/tables/security-cells.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';

type Cell = ReturnType<Column<number>[1]>;

/** A line of JSON may leave out what it lacks, so the headers are looked for in this many rows. */
const ROWS_FOR_HEADERS = 200;
const CLUSTERS = { ticker: TICKER_HEADERS, return_date: ['return_date', 'date'] };

/** A table whose rows are their places, from 0. */
export interface Columns {
  columns: Column<number>[];
  size: number;
}

export interface Wanted {
  /** Read in the file's own spelling of numbers. A cell that is no number stays text. */
  numbers: string[];
  isWanted(header: string): boolean;
}

/** Any table with tickers and return dates. The columns that are not wanted are empty, so that a wide file costs no more. */
export async function readColumns(
  fileOrFolder: string,
  wanted: Wanted,
  flags: TableSettings,
): Promise<Columns> {
  checkTableSettings(flags);
  const isFolder = statSync(fileOrFolder, { throwIfNoEntry: false })?.isDirectory();
  const path = isFolder ? join(fileOrFolder, 'judgments.csv') : fileOrFolder;
  const least: TableSpec<string> = { columns: CLUSTERS, required: Object.keys(CLUSTERS), flags };
  const headers = new Set<string>();
  let seen = 0;
  for await (const row of rowsOf(path, { ...least, readsOthers: true })) {
    for (const [header] of row.others([])) headers.add(header);
    if (++seen === ROWS_FOR_HEADERS) break;
  }
  const own = [...headers].filter((header) => !Object.hasOwn(CLUSTERS, header));
  const read = own.filter((header) => wanted.numbers.includes(header) || wanted.isWanted(header));
  // A user's header could be any word, so the reader knows it by its place.
  const columns = { ...CLUSTERS, ...Object.fromEntries(read.map((header, at) => [at, [header]])) };
  const numbers = read.flatMap((header, at) => (wanted.numbers.includes(header) ? String(at) : []));
  const readers = Object.keys(columns).map((name) => ({
    header: read[Number(name)] ?? name,
    cellIn: cellReader(name, numbers.includes(name)),
    cells: [] as Cell[],
  }));
  let size = 0;
  const spec = { ...least, columns, numbers, dates: ['return_date'] };
  for await (const row of rowsOf(path, spec)) {
    const failure = attempt(row, () => {
      for (const { cellIn, cells } of readers) cells.push(cellIn(row));
    });
    if (failure) throw unusable('judgments', failure);
    size++;
  }
  const cellsOf = new Map(readers.map(({ header, cells }) => [header, cells]));
  const columnOf = (header: string): Column<number> => {
    const cells = cellsOf.get(header);
    return [header, (row) => cells?.[row] ?? null];
  };
  return { columns: [...Object.keys(CLUSTERS), ...own].map(columnOf), size };
}

function cellReader(name: string, isNumber: boolean): (row: TableRow<string>) => Cell {
  if (name === 'return_date') return (row) => row.date(name);
  if (name === 'ticker') return (row) => tickerIn(row, name);
  if (!isNumber) return (row) => row.text(name);
  return (row) => {
    try {
      return row.number(name);
    } catch (error) {
      const text = row.text(name);
      // Words are refused later, with advice. A number that cannot be read has its own.
      if (error instanceof InputError && !/\d/.test(text ?? '')) return text;
      throw error;
    }
  };
}

/** All of the file or none of it. */
async function* rowsOf(path: string, spec: TableSpec<string>): AsyncGenerator<TableRow<string>> {
  for await (const row of readTable(path, spec)) {
    if ('problem' in row) throw unusable('judgments', row);
    yield row;
  }
}
