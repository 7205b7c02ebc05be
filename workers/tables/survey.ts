import { InputError } from '../../core/errors.ts';
import type { Conventions } from './conventions.ts';
import type { Spelling } from './dates.ts';
import type { MomentColumns } from './moment-cells.ts';
import { readNumber } from './numbers.ts';
import type { TableRow } from './table-row.ts';
import type { DateOrder, DecimalMark } from './table-settings.ts';

/** Only the likes of `1,234` can be read in two ways. */
const THREE_DECIMALS = /[.,]\d{3}(?!\d)/;

/** The columns whose cells can settle one another's spelling. */
export interface SurveySpec<Name> {
  numbers?: readonly NoInfer<Name>[];
  dates?: readonly NoInfer<Name>[];
  moment?: MomentColumns<NoInfer<Name>>;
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
