import { meansNoValue, PLAIN_NUMBER } from '../../core/cell-numbers.ts';
import { InputError } from '../../core/errors.ts';
import { quoted } from '../../core/quoted.ts';
import type { Layout } from './columns.ts';
import type { Conventions, Moment } from './conventions.ts';
import {
  atSessionTime,
  isMidnight,
  readClock,
  readZone,
  type Spelling,
  sessionAtEnd,
  zoneInHeader,
} from './dates.ts';
import { type Cells, isBlank, originOf } from './raw-row.ts';

/** Excel, pandas, Stata and R write a time of day on the day that they count from, such as 1899-12-30. */
const LAST_DAY_ZERO = '1970-01-01';

/** A date's column, and the columns that may hold its time of day, its zone and its part of the trading day. */
export interface MomentColumns<Name> {
  date: Name;
  time?: Name;
  zone?: Name;
  session?: Name;
}

/** Each reader gives null for an empty or absent cell, and throws an InputError that names a bad one. */
export class TableRow<Name extends string> {
  constructor(
    private readonly path: string,
    private readonly raw: Cells,
    private readonly layout: Layout<Name>,
    private readonly conventions: Conventions,
  ) {}

  get line(): number {
    return this.raw.line;
  }

  get sheet(): string | undefined {
    return this.raw.sheet;
  }

  get origin(): string {
    return originOf(this.path, this.raw);
  }

  /** Whether the file has the column, be this cell empty or not. */
  has(name: Name): boolean {
    return this.layout.positions[name] !== undefined;
  }

  /** What the file calls the column. */
  header(name: Name): string {
    return this.layout.headers[this.layout.positions[name] ?? this.layout.headers.length] ?? '';
  }

  /** Untouched: JSON and Parquet can hold lists and objects. */
  cell(name: Name): unknown {
    const position = this.layout.positions[name];
    return position === undefined ? null : (this.raw.cells[position] ?? null);
  }

  /** The header and cell of each part of a column that may be spread over several. */
  parts(name: Name): [string, unknown][] {
    const { headers, parts } = this.layout;
    return parts.length > 0 && parts[0] === this.layout.positions[name]
      ? parts.map((position) => [headers[position] ?? '', this.raw.cells[position] ?? null])
      : [[this.header(name), this.cell(name)]];
  }

  /** The header and cell of each column that is none of these. */
  others(names: readonly Name[]): [string, unknown][] {
    const { headers, positions, parts } = this.layout;
    const used = new Set([...names.map((name) => positions[name]), ...parts]);
    return headers.flatMap((header, at) =>
      header && !used.has(at) ? [[header, this.raw.cells[at] ?? null]] : [],
    );
  }

  /** Trimmed. `NA` and `TRUE` stay as they are, since both are tickers. */
  text(name: Name): string | null {
    const cell = this.cell(name);
    if (typeof cell === 'string') return cell.trim() || null;
    if (cell === null || Number.isNaN(cell)) return null;
    if (typeof cell === 'object') throw this.error(name, 'holds a list or an object, not a single value');
    return typeof cell === 'boolean' ? String(cell).toUpperCase() : String(cell);
  }

  /** As it is written, however bad, and short enough for a list of problems. */
  written(name: Name): string | null {
    const cell = this.cell(name);
    return isBlank(cell) || typeof cell === 'object' ? null : quoted(String(cell).trim()).slice(1, -1);
  }

  /** Takes `1,234.5`, `1.234,5`, `$12`, `(0.3)` and `4%`. `NaN`, `NA` and the like are null. */
  number(name: Name): number | null {
    const cell = this.cell(name);
    if (typeof cell === 'number' && Number.isFinite(cell)) return cell;
    if (typeof cell === 'string' && PLAIN_NUMBER.test(cell)) return Number(cell);
    const text = this.text(name);
    return text === null || meansNoValue(text)
      ? null
      : this.naming(name, () => this.conventions.number(text));
  }

  /** `YYYY-MM-DD`. A time after the date is ignored. */
  date(name: Name): string | null {
    const spelling = this.spelling({ date: name });
    return spelling && this.naming(name, () => this.conventions.date(spelling));
  }

  moment(columns: MomentColumns<Name>): Moment | null {
    const spelling = this.spelling(columns);
    return spelling && this.naming(dateColumnOf(this, columns), () => this.conventions.moment(spelling));
  }

  spelling(columns: MomentColumns<Name>): Spelling | null {
    return spellingInCells(this, columns, this.conventions);
  }

  /** An error about a cell. `complaint` goes on from the column's header and the cell's value. */
  error(name: Name, complaint: string): InputError {
    const cell = this.cell(name);
    const value = isBlank(cell) || typeof cell === 'object' ? '' : ` ${quoted(cell)}`;
    return new InputError(`${quoted(this.header(name) || name).slice(1, -1)}${value} ${complaint}`);
  }

  private naming<T>(name: Name, read: () => T): T {
    try {
      return read();
    } catch (error) {
      throw error instanceof InputError ? this.error(name, error.message) : error;
    }
  }
}

/** A column called `time` holds the date too, when no other does. */
function dateColumnOf<Name extends string>(row: TableRow<Name>, columns: MomentColumns<Name>): Name {
  return columns.time && !row.has(columns.date) ? columns.time : columns.date;
}

/** The date and time that a row's cells give together. */
function spellingInCells<Name extends string>(
  row: TableRow<Name>,
  columns: MomentColumns<Name>,
  conventions: Conventions,
): Spelling | null {
  const name = dateColumnOf(row, columns);
  const text = row.text(name);
  if (text === null) return null;
  const day = conventions.spellingOf(text);
  if (!day) {
    if (meansNoValue(text)) return null;
    throw row.error(name, 'is not a date; write it like 2024-05-02 or 2024-05-02 16:05');
  }
  const { time, zone, session } = columns;
  if (!time) return day;
  const timed = time === name ? day : withTime(day, row, time, conventions);
  const zoned = withZone(timed, row, zone, timed.clock === day.clock ? [name] : [time, name]);
  // Headers such as `hour` and `session` have other uses, so any other value is passed over.
  const word = session && row.cell(session);
  const part = typeof word === 'string' && sessionAtEnd(word);
  return part ? atSessionTime(zoned, part) : zoned;
}

function withTime<Name extends string>(
  day: Spelling,
  row: TableRow<Name>,
  name: Name,
  conventions: Conventions,
): Spelling {
  const text = row.text(name);
  if (!text || meansNoValue(text) || text === '--') return day;
  const session = sessionAtEnd(text);
  if (session?.before === '') return atSessionTime(day, session);
  if (day.clock && !isMidnight(day.date, day.clock)) return day;
  const clock = readClock(text);
  if (clock) return { ...day, clock };
  // SAS counts a time in seconds, which would pass for a spreadsheet's day number.
  const whole = /^\d{5}(?:\.0+)?$/.test(text) ? null : conventions.spellingOf(text);
  if (!whole) throw row.error(name, 'is not a time of day; write it like 16:05, bmo or amc');
  return typeof whole.date === 'string' && whole.date <= LAST_DAY_ZERO
    ? { ...day, clock: whole.clock }
    : whole;
}

/** The cell's own zone comes first, then the zone's column, then the headers of the cells that gave the time. */
function withZone<Name extends string>(
  spelling: Spelling,
  row: TableRow<Name>,
  name: Name | undefined,
  sources: Name[],
): Spelling {
  const { clock } = spelling;
  if (!clock || clock.zone) return spelling;
  const written = name && row.text(name);
  const zone = written
    ? readZone(written)
    : (sources.map((source) => zoneInHeader(row.header(source))).find(Boolean) ?? null);
  if (written && !zone) throw row.error(name, 'is not a time zone; write it like UTC or America/New_York');
  return { ...spelling, clock: { time: clock.time, zone } };
}
