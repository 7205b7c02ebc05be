import type { Conventions } from './conventions.ts';
import { readClock, readZone, type Spelling, zoneInHeader } from './dates.ts';
import { meansNoValue } from './numbers.ts';
import { inSession, isMidnight, sessionAtEnd } from './rough-times.ts';
import type { TableRow } from './table-row.ts';

/** Excel, pandas, Stata and R write a time of day on the day that they count from, such as 1899-12-30. */
const LAST_DAY_ZERO = '1970-01-01';

/** A date's column, and the columns that may hold its time of day, its zone and its part of the trading day. */
export interface MomentColumns<Name> {
  date: Name;
  time?: Name;
  zone?: Name;
  session?: Name;
}

/** A column called `time` holds the date too, when no other does. */
export function dateColumnOf<Name extends string>(row: TableRow<Name>, columns: MomentColumns<Name>): Name {
  return columns.time && !row.has(columns.date) ? columns.time : columns.date;
}

/** The date and time that a row's cells give together. */
export function spellingInCells<Name extends string>(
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
  return part ? inSession(zoned, part) : zoned;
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
  if (session?.before === '') return inSession(day, session);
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
