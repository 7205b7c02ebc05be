import { type DecimalMark, readNumber } from '../../core/cell-numbers.ts';
import { InputError } from '../../core/errors.ts';
import { BEFORE_CLOSE, endOfDay, formatNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import { isMidnight, readSpelling, type Spelling } from './dates.ts';
import type { DateOrder, TableSettings } from './table-settings.ts';

export interface Moment {
  /** Milliseconds since the epoch. */
  at: number;
  /** No time was given, so `at` is the end of that day in New York. */
  dateOnly: boolean;
  /** No zone was given, in the cell or by a flag, so the time was read as New York's. */
  zoneAssumed: boolean;
}

const REMEMBERED_SPELLINGS = 20_000;

/** What one cell cannot tell but its file can. Errors complete a sentence that begins with the cell. */
export class Conventions {
  /** The orders in which all the file's dates make sense; null until they have been looked at. */
  dateOrders: DateOrder[] | null;
  /** `unknown` once the file has been searched in vain. */
  decimal: DecimalMark | 'unknown' | null;
  private readonly spellings = new Map<string, Spelling>();

  constructor(
    private readonly settings: TableSettings,
    private readonly semicolons = false,
  ) {
    this.dateOrders = settings.dateOrder ? [settings.dateOrder] : null;
    this.decimal = settings.decimal ?? null;
  }

  /** Remembered, because a price file repeats each date for every ticker. */
  spellingOf(text: string): Spelling | null {
    const known = this.spellings.get(text);
    if (known !== undefined) return known;
    if (this.spellings.size >= REMEMBERED_SPELLINGS) this.spellings.clear();
    const spelling = readSpelling(text);
    const mayRecur = spelling && (spelling.clock?.time.endsWith(':00:00') ?? true);
    // A copy, since a slice would keep alive the whole chunk of the file that it was cut from.
    if (mayRecur) this.spellings.set(structuredClone(text), spelling);
    return spelling;
  }

  number(text: string): number {
    const { point, comma } = readNumber(text);
    const value = point ?? comma;
    if (value === undefined) throw new InputError('is not a number');
    if (comma === undefined || value === comma) return value;
    if (this.decimal === 'comma') return comma;
    if (this.decimal === 'point' || (text.includes('.') && !this.semicolons)) return value;
    throw new InputError(`can be ${value} or ${comma}; say which with --decimal point or --decimal comma`);
  }

  /** `YYYY-MM-DD`, as written: a zone does not move it. */
  date({ date }: Spelling): string {
    if (typeof date === 'string') return date;
    const fitting = Object.keys(date).filter((order) => this.dateOrders?.includes(order as DateOrder));
    if (fitting.length === 0 && this.settings.dateOrder) {
      throw new InputError(`is no date in the order that --date-order ${this.settings.dateOrder} gives`);
    }
    const orders = (fitting.length > 0 ? fitting : Object.keys(date)) as DateOrder[];
    const readings = [...new Set(orders.map((order) => date[order] as string))];
    if (readings.length === 1) return readings[0] as string;
    const choices = orders.map((order) => `--date-order ${order}`).join(' or ');
    throw new InputError(`can be ${readings.join(' or ')}; say which with ${choices}`);
  }

  moment(spelling: Spelling): Moment {
    const { clock, afterClose } = spelling;
    const date = this.date(spelling);
    const dateOnly = (): Moment => ({ at: endOfDay(date), dateOnly: true, zoneAssumed: false });
    const zone = clock?.zone ?? this.settings.timeZone;
    if (!clock || isMidnight(date, { time: clock.time, zone: zone ?? null })) return dateOnly();
    const at = instantAt(date, clock.time, zone ?? NEW_YORK);
    // An earlier time beside "after the close" is a placeholder, such as noon.
    if (afterClose && formatNewYork(at).slice(11, 19) <= BEFORE_CLOSE) return dateOnly();
    return { at, dateOnly: false, zoneAssumed: !zone };
  }
}
