import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { OwnColumns } from '../../../core/disclosure/disclosure.ts';
import type { Column } from '../../../core/report/columns.ts';
import { joinControls, joinNotice } from '../../../core/report/controls.ts';
import { inputColumns } from '../../../core/report/own-columns.ts';
import { storableCells } from '../../../workers/disclosure-files/own-columns.ts';
import { readTable, readWholeTable } from '../../../workers/tables/read-table.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings } from '../../runtime/settings/results.ts';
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

/** Every column of a judgments file or a results folder, with those of `--controls` joined to them. */
export async function readFileCells(
  fileOrFolder: string,
  flags: TableSettings & ControlsSettings,
): Promise<FileCells> {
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
      .map(([header, cell]): [string, unknown] => [
        unescaped(header) as string,
        typeof cell === 'string' ? unescaped(cell) : cell,
      ]);
    return { origin: row.origin, position: position++, columns: storableCells(cells) };
  });
  const controls = await readControls(flags);
  if (!controls) return { columns: inputColumns(rows), rows, notices: [] };
  const joined = joinControls(controls, inputColumns(rows), rows);
  for (const row of rows) row.columns = { ...row.columns, ...joined.cells[row.position] };
  return { columns: inputColumns(rows), rows, notices: [joinNotice(joined.join, joined.cells)] };
}
