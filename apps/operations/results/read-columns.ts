import { statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { keyOf } from '../../../core/header-key.ts';
import type { Column } from '../../../core/report/columns.ts';
import { type Controls, joinControls, joinNotice } from '../../../core/report/controls.ts';
import { storableCells } from '../../../workers/disclosure-files/own-columns.ts';
import { attempt, readTable, unusable } from '../../../workers/tables/read-table.ts';
import { TICKER_HEADERS, tickerIn } from '../../../workers/tables/security-cells.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { unescaped } from './judgment-cells.ts';
import { readControls } from './read-controls.ts';

type Cell = ReturnType<Column<number>[1]>;
type Row = TableRow<string>;

export type ColumnFlags = TableSettings &
  ControlsSettings &
  SubsampleSettings & { feature?: string[] | undefined };

const CLUSTERS = { ticker: TICKER_HEADERS, return_date: ['return_date', 'date'] };

/** A table whose rows are their places, from 0. */
export interface Columns {
  columns: Column<number>[];
  size: number;
  notices: string[];
}

/** The columns of a regression, which also needs each row's ticker and return date. */
interface Variables {
  /** Read in the file's own spelling of numbers. A cell that is no number stays text. */
  numbers: string[];
  labels: string[];
}

export function judgmentsPath(fileOrFolder: string): string {
  const isFolder = statSync(fileOrFolder, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? join(fileOrFolder, 'judgments.csv') : fileOrFolder;
}

/**
 * The columns of a judgments file or a results folder, with those of `--controls` joined to them. All of the file or
 * none of it. A column that neither the flags nor the variables can mean is empty, so that a wide file costs no more.
 */
export async function readColumns(
  fileOrFolder: string,
  flags: ColumnFlags,
  variables?: Variables,
): Promise<Columns & { origins: string[] }> {
  checkTableSettings(flags);
  const controls = await readControls(flags);
  const { numbers = [], labels = [] } = variables ?? {};
  const readers = new Map(variables && readersOf(numbers));
  const table = readTable<string>(judgmentsPath(fileOrFolder), {
    // A user's header could be any word, so the reader knows it by its place.
    columns: { ...CLUSTERS, ...Object.fromEntries(numbers.map((header, at) => [at, [header]])) },
    required: variables ? Object.keys(CLUSTERS) : [],
    numbers: numbers.map((_, at) => String(at)),
    dates: variables ? ['return_date'] : [],
    readsOthers: true,
    flags,
  });
  const cellsOf = new Map<string, Cell[]>(variables && Object.keys(CLUSTERS).map((name) => [name, []]));
  const isText = new Map<string, boolean>();
  // A line of JSON may leave out what it lacks, so any row can bring a new header.
  const isKept = ([written]: [string, unknown]): boolean => {
    if (!isText.has(written)) {
      const header = unescaped(written) as string;
      cellsOf.set(header, []);
      isText.set(
        written,
        !readers.has(header) && (labels.includes(header) || mayBeMeant(header, flags, controls)),
      );
    }
    return isText.get(written) as boolean;
  };
  const origins: string[] = [];
  const keep = (header: string, cell: Cell): void => {
    cellsOf.set(header, cellsOf.get(header) ?? []);
    (cellsOf.get(header) as Cell[])[origins.length] = cell;
  };
  const read = (row: Row): undefined => {
    for (const [header, text] of Object.entries(storableCells(row.others([]).filter(isKept))))
      keep(unescaped(header) as string, unescaped(text) || null);
    for (const [header, cellIn] of readers) if (cellsOf.has(header)) keep(header, cellIn(row));
    origins.push(row.origin);
  };
  for await (const row of table) {
    const failure = 'problem' in row ? row : attempt(row, () => read(row));
    if (failure) throw unusable('judgments', failure);
  }
  const columns = [...cellsOf].map(
    ([header, cells]): Column<number> => [header, (row) => cells[row] ?? null],
  );
  const own = { columns, size: origins.length, notices: [] };
  return { ...(controls ? withJoined(own, controls) : own), origins };
}

function withJoined({ columns, size }: Columns, controls: Controls): Columns {
  const { join, cells } = joinControls(controls, columns, [...Array(size).keys()]);
  const joined = Object.keys(cells.find(Boolean) ?? {}).map(
    (name): Column<number> => [name, (row) => cells[row]?.[name] || null],
  );
  return { columns: [...columns, ...joined], size, notices: [joinNotice(join, cells)] };
}

function mayBeMeant(
  header: string,
  { where = [], by = '', feature = [] }: ColumnFlags,
  controls?: Controls,
): boolean {
  const keys = controls?.keys.map(({ name }) => name) ?? [];
  const joinable = ['released_at', 'return_date', ...keys, ...(controls?.headers ?? [])].map(keyOf);
  // `item` and `flag` stand for `items` and `flags`.
  const stem = header.replace(/s$/, '');
  return joinable.includes(keyOf(header)) || [...where, by, ...feature].some((text) => text.includes(stem));
}

function readersOf(numbers: string[]): [header: string, cellIn: (row: Row) => Cell][] {
  return [
    ...numbers.map((header, at): [string, (row: Row) => Cell] => [
      header,
      (row) => numberAt(row, String(at)),
    ]),
    ['ticker', (row) => tickerIn(row, 'ticker')],
    ['return_date', (row) => row.date('return_date')],
  ];
}

function numberAt(row: Row, name: string): Cell {
  try {
    return row.number(name);
  } catch (error) {
    const text = row.text(name);
    // Words are refused later, with advice. A number that cannot be read has its own, unless it was only escaped.
    if (error instanceof InputError && (!/\d/.test(text ?? '') || unescaped(text) !== text))
      return unescaped(text);
    throw error;
  }
}
