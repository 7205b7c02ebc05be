import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { OwnColumns } from '../../../core/disclosure/disclosure.ts';
import { keyOf } from '../../../core/header-key.ts';
import type { Column } from '../../../core/report/columns.ts';
import { type Controls, joinControls, joinNotice } from '../../../core/report/controls.ts';
import { inputColumns } from '../../../core/report/own-columns.ts';
import { storableCells } from '../../../workers/disclosure-files/own-columns.ts';
import { readTable, readWholeTable } from '../../../workers/tables/read-table.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { unescaped } from './judgment-cells.ts';
import { readControls } from './read-controls.ts';

/** A row of a judgments file, as text. */
export interface CellRow {
  origin: string;
  /** Its place among the file's rows. */
  position: number;
  columns: OwnColumns;
}

export interface FileCells {
  columns: Column<CellRow>[];
  rows: CellRow[];
  /** How many rows the controls matched. */
  notices: string[];
}

type Flags = TableSettings & ControlsSettings & SubsampleSettings & { feature?: string[] | undefined };

/**
 * The columns of a judgments file or a results folder, with those of `--controls` joined to them. To spare memory,
 * a column that the flags cannot mean keeps only its first cell, which is enough for its name to be known.
 */
export async function readFileCells(fileOrFolder: string, flags: Flags): Promise<FileCells> {
  const controls = await readControls(flags);
  const wanted = new Map<string, boolean>();
  const isKept = ([header]: [string, unknown]): boolean => {
    const known = wanted.get(header);
    if (known === undefined) wanted.set(header, mayBeMeant(unescaped(header) as string, flags, controls));
    return known ?? true;
  };
  const isFolder = statSync(fileOrFolder, { throwIfNoEntry: false })?.isDirectory();
  const table = readTable(isFolder ? join(fileOrFolder, 'judgments.csv') : fileOrFolder, {
    columns: { return: ['return'], return_date: ['return_date'] },
    required: ['return', 'return_date'],
    readsOthers: true,
    flags,
  });
  let position = 0;
  const rows = await readWholeTable('judgments', table, (row): CellRow => {
    const cells = row
      .others([])
      .filter(isKept)
      .map(([header, cell]): [string, unknown] => [
        unescaped(header) as string,
        typeof cell === 'string' ? unescaped(cell) : cell,
      ]);
    return { origin: row.origin, position: position++, columns: storableCells(cells) };
  });
  if (!controls) return { columns: inputColumns(rows), rows, notices: [] };
  const joined = joinControls(controls, inputColumns(rows), rows);
  for (const row of rows) row.columns = { ...row.columns, ...joined.cells[row.position] };
  return { columns: inputColumns(rows), rows, notices: [joinNotice(joined.join, joined.cells)] };
}

export function mayBeMeant(
  header: string,
  { where = [], by = '', feature = [] }: Flags,
  controls?: Controls,
): boolean {
  const keys = controls?.keys.map(({ name }) => name) ?? [];
  const joinable = ['released_at', 'return_date', ...keys, ...(controls?.headers ?? [])].map(keyOf);
  // `item` and `flag` stand for `items` and `flags`.
  const stem = header.replace(/s$/, '');
  return joinable.includes(keyOf(header)) || [...where, by, ...feature].some((text) => text.includes(stem));
}
