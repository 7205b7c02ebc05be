import type { Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { type ColumnSpec, Columns } from './columns.ts';
import { Conventions } from './conventions.ts';
import type { Spelling } from './dates.ts';
import { causeOf } from './file-content.ts';
import { RowNamer } from './name-rows.ts';
import { readNumber } from './numbers.ts';
import { openTable } from './open-table.ts';
import type { Batches } from './raw-row.ts';
import type { MomentColumns, TableRow } from './table-row.ts';
import type { DateOrder, DecimalMark, TableSettings } from './table-settings.ts';

export interface TableSpec<Name extends string> extends ColumnSpec<Name>, SurveySpec<Name> {
  flags?: TableSettings;
  /** Rearranges a layout that is not a row to a record, before its columns are looked for. */
  reshape?: (rows: Batches, columns: Columns<string>) => Batches;
}

/** Only the likes of `1,234` can be read in two ways. */
const THREE_DECIMALS = /[.,]\d{3}(?!\d)/;

/** The columns whose cells can settle one another's spelling. */
export interface SurveySpec<Name> {
  numbers?: readonly NoInfer<Name>[];
  dates?: readonly NoInfer<Name>[];
  moment?: MomentColumns<NoInfer<Name>>;
}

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
    const { flags = {}, reshape = (rows) => rows } = spec;
    const columns = new Columns(spec);
    const table = await openTable(path, columns, flags.encoding);
    const conventions = new Conventions(flags, table.separator?.startsWith(';'));
    const batches = (): NamedBatches<Name> =>
      namedBatches(reshape(table.rows(), columns), new RowNamer(path, columns, conventions));
    const survey = new Survey(spec, conventions, () => readableRows(batches()));
    for await (const batch of batches()) {
      for (last of batch) {
        if (!('problem' in last) && survey.isNeededFor(last)) await survey.settleFor(last);
        yield last;
      }
    }
    if (!last) yield { origin: path, problem: 'it has no rows' };
  } catch (error) {
    const extent = last ? `nothing after ${last.origin} was read: ` : '';
    yield { origin: path, problem: extent + causeOf(error) };
  }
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

async function* namedBatches<Name extends string>(
  batches: Batches,
  namer: RowNamer<Name>,
): NamedBatches<Name> {
  for await (const batch of batches) {
    yield namer.name(batch);
    if (namer.hopeless) break;
  }
  yield namer.end();
}

async function* readableRows<Name extends string>(
  batches: NamedBatches<Name>,
): AsyncGenerator<TableRow<Name>> {
  try {
    for await (const batch of batches) for (const row of batch) if (!('problem' in row)) yield row;
  } catch {
    // The main pass stops at the same place, and says why.
  }
}

/** Reads the file again from the top to settle a convention, the first time that a row depends on it. */
export class Survey<Name extends string> {
  private readonly numbers: readonly Name[];
  private readonly dates: MomentColumns<Name>[];
  private readonly conventions: Conventions;
  private readonly rows: () => AsyncIterable<TableRow<Name>>;

  constructor(spec: SurveySpec<Name>, conventions: Conventions, rows: () => AsyncIterable<TableRow<Name>>) {
    this.numbers = spec.numbers ?? [];
    this.dates = [...(spec.dates ?? []).map((date) => ({ date })), ...(spec.moment ? [spec.moment] : [])];
    this.conventions = conventions;
    this.rows = rows;
  }

  isNeededFor(row: TableRow<Name>): boolean {
    return this.needsDecimal(row) || this.needsDateOrder(row);
  }

  async settleFor(row: TableRow<Name>): Promise<void> {
    if (this.needsDecimal(row)) this.conventions.decimal = await this.findDecimal();
    if (this.needsDateOrder(row)) this.conventions.dateOrders = await this.findDateOrders();
  }

  private needsDecimal(row: TableRow<Name>): boolean {
    if (this.conventions.decimal !== null) return false;
    return this.numbers.some((name) => {
      const cell = row.cell(name);
      if (typeof cell !== 'string' || !THREE_DECIMALS.test(cell)) return false;
      const { point, comma } = readNumber(cell.trim());
      return point !== undefined && comma !== undefined && point !== comma;
    });
  }

  private needsDateOrder(row: TableRow<Name>): boolean {
    return this.conventions.dateOrders === null && this.dates.some((it) => ordersOf(spellingIn(row, it)));
  }

  private async findDecimal(): Promise<DecimalMark | 'unknown'> {
    for await (const row of this.rows()) {
      for (const cell of this.numbers.map((name) => row.cell(name))) {
        const marks = typeof cell === 'string' ? Object.keys(readNumber(cell.trim())) : [];
        if (marks.length === 1) return marks[0] as DecimalMark;
      }
    }
    return 'unknown';
  }

  /** Reads to the end: a file that a spreadsheet has half converted holds both orders, and settles nothing. */
  private async findDateOrders(): Promise<DateOrder[]> {
    let orders: DateOrder[] = ['mdy', 'dmy', 'ymd'];
    for await (const row of this.rows()) {
      for (const columns of this.dates) {
        const allowed = ordersOf(spellingIn(row, columns));
        if (allowed) orders = orders.filter((order) => allowed.includes(order));
      }
    }
    return orders;
  }
}

function ordersOf(spelling: Spelling | null): string[] | null {
  return spelling && typeof spelling.date !== 'string' ? Object.keys(spelling.date) : null;
}

/** A bad cell says nothing about the file. It is reported when its own row is read. */
function spellingIn<Name extends string>(row: TableRow<Name>, columns: MomentColumns<Name>): Spelling | null {
  try {
    return row.spelling(columns);
  } catch (error) {
    if (error instanceof InputError) return null;
    throw error;
  }
}
