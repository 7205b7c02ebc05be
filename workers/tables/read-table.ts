import { type DecimalMark, readNumber } from '../../core/cell-numbers.ts';
import type { Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { type ColumnSpec, Columns } from './columns.ts';
import { Conventions } from './conventions.ts';
import { causeOf } from './file-content.ts';
import { RowNamer } from './name-rows.ts';
import { openTable } from './open-table.ts';
import type { Batches } from './raw-row.ts';
import type { MomentColumns, TableRow } from './table-row.ts';
import type { DateOrder, TableSettings } from './table-settings.ts';

export interface TableSpec<Name extends string> extends ColumnSpec<Name> {
  /** The columns whose cells can settle one another's spelling. */
  numbers?: readonly NoInfer<Name>[];
  dates?: readonly NoInfer<Name>[];
  moment?: MomentColumns<NoInfer<Name>>;
  flags?: TableSettings;
  /** Rearranges a layout that is not a row to a record, before its columns are looked for. */
  reshape?: (rows: Batches, columns: Columns<string>) => Batches;
}

/** Only the likes of `1,234` can be read in two ways. */
const THREE_DECIMALS = /[.,]\d{3}(?!\d)/;

/**
 * Streams the rows of a CSV, TSV, JSON Lines, JSON, xlsx or Parquet file, packed with gzip or not.
 * It never throws for what the file holds: a bad row is a Problem, and so is a file that cannot be read (on).
 */
export async function* readTable<Name extends string>(
  path: string,
  spec: TableSpec<Name>,
): AsyncGenerator<TableRow<Name> | Problem> {
  let last: TableRow<Name> | Problem | undefined;
  try {
    const { flags: settings = {}, numbers = [], reshape = (rows) => rows } = spec;
    const columns = new Columns(spec);
    const table = await openTable(path, columns, settings.encoding);
    const conventions = new Conventions(settings, table.separator?.startsWith(';'));
    const dates = [...(spec.dates ?? []).map((date) => ({ date })), ...(spec.moment ? [spec.moment] : [])];
    async function* batches(): NamedBatches<Name> {
      const namer = new RowNamer(path, columns, conventions);
      for await (const batch of reshape(table.rows(), columns)) {
        yield namer.name(batch);
        if (namer.hopeless) break;
      }
      yield namer.end();
    }
    for await (const batch of batches()) {
      for (const row of batch) {
        last = row;
        // The file is read again from the top to settle a convention, the first time that a row depends on it.
        if (!('problem' in row)) {
          if (conventions.decimal === null && needsDecimal(row, numbers))
            conventions.decimal = await findDecimal(batches(), numbers);
          if (conventions.dateOrders === null && dates.some((it) => ordersIn(row, it)))
            conventions.dateOrders = await findDateOrders(batches(), dates);
        }
        yield row;
      }
    }
    if (!last) yield { origin: path, problem: 'it has no rows' };
  } catch (error) {
    const extent = last ? `nothing after ${last.origin} was read: ` : '';
    yield { origin: path, problem: extent + causeOf(error) };
  }
}

/** For a small table that is of no use in part: one bad row refuses it. `what` names it in the message. */
export async function readWholeTable<Name extends string, T extends object>(
  what: string,
  rows: AsyncIterable<TableRow<Name> | Problem>,
  read: (row: TableRow<Name>) => T,
): Promise<T[]> {
  const values: T[] = [];
  for await (const row of rows) {
    const value = 'problem' in row ? row : attempt(row, () => read(row));
    if ('problem' in value) throw unusable(what, value);
    values.push(value);
  }
  return values;
}

export function unusable(what: string, { origin, problem }: Problem): InputError {
  return new InputError(`The ${what} cannot be used, at ${origin}: ${problem}.`);
}

/** What `read` makes of a row; or, if it throws an InputError as a row's readers do, the row's Problem. */
export function attempt<T>(row: { origin: string }, read: () => T): T | Problem {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return { origin: row.origin, problem: error.message };
    throw error;
  }
}

type NamedBatches<Name extends string> = AsyncGenerator<(TableRow<Name> | Problem)[]>;

async function* readableRows<Name extends string>(
  batches: NamedBatches<Name>,
): AsyncGenerator<TableRow<Name>> {
  try {
    for await (const batch of batches) for (const row of batch) if (!('problem' in row)) yield row;
  } catch {
    // The main pass stops at the same place, and says why.
  }
}

function needsDecimal<Name extends string>(row: TableRow<Name>, numbers: readonly Name[]): boolean {
  return numbers.some((name) => {
    const cell = row.cell(name);
    if (typeof cell !== 'string' || !THREE_DECIMALS.test(cell)) return false;
    const { point, comma } = readNumber(cell.trim());
    return point !== undefined && comma !== undefined && point !== comma;
  });
}

async function findDecimal<Name extends string>(
  batches: NamedBatches<Name>,
  numbers: readonly Name[],
): Promise<DecimalMark | 'unknown'> {
  for await (const row of readableRows(batches)) {
    for (const cell of numbers.map((name) => row.cell(name))) {
      const marks = typeof cell === 'string' ? Object.keys(readNumber(cell.trim())) : [];
      if (marks.length === 1) return marks[0] as DecimalMark;
    }
  }
  return 'unknown';
}

/** Reads to the end: a file that a spreadsheet has half converted holds both orders, and settles nothing. */
async function findDateOrders<Name extends string>(
  batches: NamedBatches<Name>,
  dates: MomentColumns<Name>[],
): Promise<DateOrder[]> {
  let orders: DateOrder[] = ['mdy', 'dmy', 'ymd'];
  for await (const row of readableRows(batches)) {
    for (const columns of dates) {
      const allowed = ordersIn(row, columns);
      if (allowed) orders = orders.filter((order) => allowed.includes(order));
    }
  }
  return orders;
}

/** A bad cell says nothing about the file. It is reported when its own row is read. */
function ordersIn<Name extends string>(row: TableRow<Name>, columns: MomentColumns<Name>): string[] | null {
  const spelling = attempt(row, () => row.spelling(columns));
  return spelling && !('problem' in spelling) && typeof spelling.date !== 'string'
    ? Object.keys(spelling.date)
    : null;
}
