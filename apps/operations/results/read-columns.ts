import { statSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { keyOf } from '../../../core/header-key.ts';
import type { CellValue, Column } from '../../../core/report/columns.ts';
import { type Controls, joinControls, joinNotice } from '../../../core/report/controls.ts';
import { storableCells } from '../../../workers/disclosure-files/own-columns.ts';
import { attempt, readTable, unusable } from '../../../workers/tables/read-table.ts';
import { TICKER_HEADERS, tickerIn } from '../../../workers/tables/security-cells.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { unescaped } from './judgment-cells.ts';
import { readControls } from './read-controls.ts';

type Row = TableRow<string>;

export type ColumnFlags = TableSettings &
  ControlsSettings &
  SubsampleSettings & { feature?: string[] | undefined };

const CLUSTERS = { ticker: TICKER_HEADERS, return_date: ['return_date', 'date'] };

/** A file's columns. Its rows are their places, from 0, and each has its origin. */
interface FileColumns {
  columns: Column<number>[];
  origins: string[];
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
): Promise<FileColumns> {
  checkTableSettings(flags);
  const controls = await readControls(flags);
  const { numbers = [], labels = [] } = variables ?? {};
  const readers = new Map<string, (row: Row) => CellValue>();
  for (const [at, header] of numbers.entries()) readers.set(header, (row) => numberAt(row, String(at)));
  if (variables) readers.set('ticker', (row) => tickerIn(row, 'ticker'));
  readers.set('return_date', (row) => row.date('return_date'));
  const table = readTable<string>(judgmentsPath(fileOrFolder), {
    // A user's header could be any word, so the reader knows it by its place.
    columns: { ...CLUSTERS, ...Object.fromEntries(numbers.map((header, at) => [at, [header]])) },
    required: variables ? Object.keys(CLUSTERS) : [],
    numbers: numbers.map((_, at) => String(at)),
    dates: ['return_date'],
    readsOthers: true,
    flags,
  });
  const cellsOf = new Map<string, CellValue[]>(
    (variables ? Object.keys(CLUSTERS) : ['return_date']).map((name) => [name, []]),
  );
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
  const keep = (header: string, cell: CellValue): void => {
    cellsOf.set(header, cellsOf.get(header) ?? []);
    (cellsOf.get(header) as CellValue[])[origins.length] = cell;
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
  if (!controls) return { columns, origins, notices: [] };
  const { join, cells } = joinControls(controls, columns, [...origins.keys()]);
  const joined = Object.keys(cells.find(Boolean) ?? {}).map(
    (name): Column<number> => [name, (row) => cells[row]?.[name] || null],
  );
  return { columns: [...columns, ...joined], origins, notices: [joinNotice(join, cells)] };
}

function mayBeMeant(
  header: string,
  { where = [], by = '', feature = [] }: ColumnFlags,
  controls?: Controls,
): boolean {
  const keys = controls?.keys.map(({ name }) => name) ?? [];
  const joinable = ['released_at', ...keys, ...(controls?.headers ?? [])].map(keyOf);
  // `item` and `flag` stand for `items` and `flags`.
  const stem = header.replace(/s$/, '');
  return joinable.includes(keyOf(header)) || [...where, by, ...feature].some((text) => text.includes(stem));
}

function numberAt(row: Row, name: string): CellValue {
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
