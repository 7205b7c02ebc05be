import { basename } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { keyOf } from '../../../core/header-key.ts';
import type { ControlRow, Controls } from '../../../core/report/controls.ts';
import { COLUMNS } from '../../../workers/disclosure-files/disclosure-headers.ts';
import { storableCells } from '../../../workers/disclosure-files/own-columns.ts';
import { attempt, readTable, readWholeTable } from '../../../workers/tables/read-table.ts';
import { checkTableSettings, type TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings } from '../../runtime/settings/results.ts';

/** A ticker comes last, since firms change theirs and pass them on. */
const KEYS: Record<string, string[]> = {
  id: COLUMNS.id,
  permno: COLUMNS.permno,
  gvkey: ['gvkey'],
  cik: COLUMNS.cik,
  permco: ['permco'],
  cusip: ['cusip'],
  isin: ['isin'],
  ticker: COLUMNS.ticker,
};

/** The day on which figures became known beats the day that they describe. */
const DATES = [
  ...['available', 'available at', 'available date', 'public date', 'rdq', 'filing date'],
  ...['date', 'as of', 'as of date', 'dlycaldt', 'mthcaldt', 'caldt', 'datadate'],
];

/** Undefined unless a file is named. All of it or none: a row that was passed over would leave an older one in use. */
export async function readControls(flags: ControlsSettings & TableSettings): Promise<Controls | undefined> {
  const { controls: path, controlsKey, controlsDate } = flags;
  if (path === undefined) {
    if (controlsKey || controlsDate)
      throw new InputError('--controls-key and --controls-date describe a file; name it with --controls.');
    return undefined;
  }
  checkTableSettings(flags);
  const keys = controlsKey ? { [keyNameOf(controlsKey)]: [controlsKey] } : KEYS;
  const names = Object.keys(keys);
  const table = readTable(path, {
    columns: { ...keys, date: controlsDate ? [controlsDate] : DATES } as Record<string, string[]>,
    required: [controlsKey ? names : [...names, 'date'], ...(controlsDate ? ['date'] : [])],
    dates: ['date'],
    readsOthers: true,
    flags,
  });
  const [headers, found] = [new Set<string>(), new Map<string, string>()];
  const rows = await readWholeTable('controls', table, (row): ControlRow => {
    const cells = storableCells(row.others([]));
    for (const header in cells) headers.add(header);
    for (const name of [...names, 'date']) if (row.has(name)) found.set(name, row.header(name));
    return { origin: row.origin, date: attempt(row, () => row.date('date')), cells };
  });
  return {
    file: basename(path),
    headers: [...headers],
    keys: names.flatMap((name) => (found.has(name) ? { name, header: found.get(name) as string } : [])),
    isKeyNamed: controlsKey !== undefined,
    dateHeader: found.get('date') ?? null,
    rows,
  };
}

/** What the rows call a column, such as `ticker` for Compustat's `tic`. */
function keyNameOf(header: string): string {
  return Object.keys(KEYS).find((name) => KEYS[name]?.map(keyOf).includes(keyOf(header))) ?? header;
}
