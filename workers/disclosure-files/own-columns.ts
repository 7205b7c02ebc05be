import type { OwnColumns } from '../../core/disclosure/disclosure.ts';
import type { DisclosureColumn, DisclosureRow } from './disclosure-headers.ts';

/** A longer cell is some other text of the filing, and would be stored and written with every result. */
const LONGEST_CELL = 1000;
const LONGEST_HEADER = 200;

/** The results have these under names of their own, or they are the text itself. */
const READ: DisclosureColumn[] = [
  'id',
  'ticker',
  'cik',
  'released_at',
  'time',
  'time_zone',
  'form',
  'items',
  'return',
  'return_date',
  'text',
  'file',
];

/** The row's other cells, as they were written. Undefined if it has none. */
export function ownColumnsIn(row: DisclosureRow): OwnColumns | undefined {
  const cells = row.others(READ);
  return cells.length > 0 ? storableCells(cells) : undefined;
}

/** Cells as text, under headers that are all different. */
export function storableCells(cells: [header: string, cell: unknown][]): OwnColumns {
  const columns = new Map<string, string>();
  for (const [written, cell] of cells) {
    const header = storable(written.slice(0, LONGEST_HEADER));
    let name = header;
    for (let number = 2; columns.has(name); number++) name = `${header}_${number}`;
    const text = textOf(cell);
    columns.set(name, text.length > LONGEST_CELL ? '' : storable(text));
  }
  // A copy, since a slice would keep alive the whole chunk of the file that it was cut from.
  return structuredClone(Object.fromEntries(columns));
}

/** Of a call that has a row for each turn, a column is the call's only if every turn agrees. */
export function sharedColumns(
  first: OwnColumns | undefined,
  next: OwnColumns | undefined,
): OwnColumns | undefined {
  const shared = Object.entries(first ?? {}).filter(([header, cell]) => next?.[header] === cell);
  return shared.length > 0 ? Object.fromEntries(shared) : undefined;
}

function textOf(cell: unknown): string {
  if (cell === null || Number.isNaN(cell)) return '';
  if (typeof cell !== 'object') return String(cell);
  return JSON.stringify(cell, (_, value) => (typeof value === 'bigint' ? String(value) : value));
}

/** Postgres stores neither a NUL nor half of a surrogate pair. */
function storable(text: string): string {
  return text.replace(/[\0\p{Cs}]/gu, '\uFFFD');
}
