import { DateTime, Info } from 'luxon';
import { BEFORE_CLOSE, BEFORE_OPEN, formatNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import type { DateOrder } from './table-settings.ts';

interface Clock {
  /** `HH:MM:SS`. */
  time: string;
  /** Null when none is written. */
  zone: string | null;
}

/** A date and time as written, before the file's conventions are applied. */
export interface Spelling {
  /** `YYYY-MM-DD`; or, where the order of the numbers matters, the date in each order that gives one. */
  date: string | Partial<Record<DateOrder, string>>;
  clock: Clock | null;
  /** Said to be after the market's close, whatever the clock shows. */
  afterClose?: boolean;
}

const CLOCK =
  /(?:^|[ T])(\d{1,2})(?::(\d\d)(?::(\d\d)(?:[.,]\d+)?)?(?: ?([ap])\.?m\b\.?)?| ?([ap])\.?m\b\.?) ?(.*)$/i;
const WEEKDAY = /^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? /i;
const MONTH_NAME_FORMATS = ['d MMM yyyy', 'MMM d yyyy', 'yyyy MMM d', 'd MMM yy', 'MMM d yy'];
const NUMERIC_FORMATS: Record<DateOrder, string[]> = {
  mdy: ['M d yyyy', 'M d yy'],
  dmy: ['d M yyyy', 'd M yy'],
  ymd: ['yy MM dd'],
};
// People write EST all year round, so these names stand for a place and not for an offset.
const ZONE_NAMES: [RegExp, string][] = [
  [/^(?:z|utc|gmt)$/i, 'UTC'],
  [/^(?:e[sd]?t|eastern(?: \w+)?(?: time)?|new york)$/i, NEW_YORK],
  [/^(?:c[sd]?t|central(?: standard| daylight)?(?: time)?)$/i, 'America/Chicago'],
  [/^(?:m[sd]?t|mountain(?: \w+)?(?: time)?)$/i, 'America/Denver'],
  [/^(?:p[sd]?t|pacific(?: \w+)?(?: time)?)$/i, 'America/Los_Angeles'],
  [/^ces?t$/i, 'Europe/Paris'],
  [/^bst$/i, 'Europe/London'],
];
const SPREADSHEET_DAYS = { in1970: 25_569, in1980: 29_221, in2100: 73_051 };

/** A part of the trading day, which earnings calendars give in place of a time. */
interface Session {
  /** The last second in New York that fits it. Null is the end of the day. */
  latest: string | null;
  afterClose: boolean;
}

// biome-ignore format: a row for each session
const SESSIONS: [string, Session][] = [
  ['bmo|bto|(?:before|pre) ?(?:the )?(?:market ?open(?:ing|s)?|market|mkt|open(?:ing)?(?: bell)?|bell|hours)',
    { latest: BEFORE_OPEN, afterClose: false }],
  ['dmh|dmt|intraday|during ?(?:the )?(?:market|trading)(?: ?(?:hours|trading))?',
    { latest: BEFORE_CLOSE, afterClose: false }],
  ['amc|(?:after|post) ?(?:the )?(?:market ?close[sd]?|market|mkt|close|closing(?: bell)?|bell|hours)',
    { latest: null, afterClose: true }],
  ['tns|tas|tba|tbd|unknown|unspecified|not ?(?:supplied|specified)',
    { latest: null, afterClose: false }],
];
const ENDINGS = SESSIONS.map(([words, session]): [RegExp, Session] => [
  new RegExp(`(?:^|[ ,(]+)(?:time )?(?:${words})\\)?$`, 'i'),
  session,
]);

/** Null if the text is no date. */
export function readSpelling(written: string): Spelling | null {
  if (written.length > 100) return null;
  const session = sessionAtEnd(written);
  const spelling = readDateAndClock(session?.before ?? written);
  return spelling && session ? atSessionTime(spelling, session) : spelling;
}

function readDateAndClock(written: string): Spelling | null {
  const text = withSeparators(written.normalize('NFKC').replace(/\s+/g, ' ').trim());
  const clockAt = text.search(CLOCK);
  const date = readDate(clockAt < 0 ? text : text.slice(0, clockAt));
  if (!date) return null;
  if (clockAt < 0) return { date, clock: null };
  const clock = readClock(text.slice(clockAt + 1));
  return clock && { date, clock };
}

/** A time of day without a date, such as `4:05 p.m. ET`. */
export function readClock(text: string): Clock | null {
  const match = CLOCK.exec(text);
  if (match?.index !== 0) return null;
  const [, hours, minutes = '00', seconds = '00', halfAfterMinutes, halfAfterHour, zoneName] = match;
  const half = (halfAfterMinutes ?? halfAfterHour)?.toLowerCase();
  const hour = half ? (Number(hours) % 12) + (half === 'p' ? 12 : 0) : Number(hours);
  const zone = zoneName ? readZone(zoneName) : null;
  if (Number(hours) > (half === 'a' ? 12 : 23) || minutes > '59' || seconds > '59' || (zoneName && !zone))
    return null;
  return { time: `${String(hour).padStart(2, '0')}:${minutes}:${seconds}`, zone };
}

export function readZone(written: string): string | null {
  const offset = /^(?:utc|gmt)? ?([+-])(\d\d?):?([0-5]\d)?(?: ?[[(].*| [a-z]+)?$/i.exec(written);
  if (offset) return Number(offset[2]) > 14 ? null : `UTC${offset[1]}${offset[2]}:${offset[3] ?? '00'}`;
  const name = written.replace(/^\((.*)\)$/, '$1');
  const known = ZONE_NAMES.find(([pattern]) => pattern.test(name))?.[1];
  return known ?? (name.includes('/') && Info.normalizeZone(name).isValid ? name : null);
}

/** The zone that a header such as `Time (ET)`, `utc_time` or `mostimportanttimeutc` names. */
export function zoneInHeader(header: string): string | null {
  const words = header.replace(/(?<=[a-z])(?=[A-Z])/g, ' ').split(/[\s_.-]+/);
  const names = [/\((.+)\)/.exec(header)?.[1], /^(?:utc|gmt)|(?:utc|gmt)$/i.exec(header)?.[0], words.at(-1)];
  return names.map((name) => name && readZone(name)).find(Boolean) ?? null;
}

/** Spells out what is only digits: `20240502162000`, a Unix time, or a spreadsheet's count of days. */
function withSeparators(text: string): string {
  const stamp = /^((?:19|20)\d\d)(\d\d)(\d\d)(?:\.0|[T ]?(\d\d)(\d\d)(\d\d)?(Z|[+-][\d:]+)?)?$/.exec(text);
  if (stamp) {
    const [, year, month, day, hour, minute, second = '00', zone = ''] = stamp;
    return `${year}-${month}-${day}${hour ? ` ${hour}:${minute}:${second}${zone}` : ''}`;
  }
  const [, whole, fraction] = /^(\d+)(?:[.,](\d+))?$/.exec(text) ?? [];
  if (!whole) return text.replace(/^(\d\d[a-z]{3}\d{4}):/i, '$1 ');
  const number = Number(`${whole}.${fraction ?? 0}`);
  if (number >= SPREADSHEET_DAYS.in1980 && number < SPREADSHEET_DAYS.in2100) {
    const seconds = Math.round((number - SPREADSHEET_DAYS.in1970) * 86_400);
    return new Date(seconds * 1000).toISOString().slice(0, Number.isInteger(number) ? 10 : 19);
  }
  const seconds = [1, 1e3, 1e6, 1e9].map((unit) => number / unit).find((it) => it > 3e8 && it < 4.2e9);
  return seconds ? new Date(seconds * 1000).toISOString() : text;
}

function readDate(written: string): Spelling['date'] | null {
  const iso = /^(\d{4})[-/. ](\d\d?)[-/. ](\d\d?),?$/.exec(written);
  if (iso) return DateTime.utc(Number(iso[1]), Number(iso[2]), Number(iso[3])).toISODate();
  const words = (written.replace(WEEKDAY, '').match(/\d+|\p{L}+/gu) ?? [])
    .filter((word) => !/^(?:st|nd|rd|th|of|at)$/i.test(word))
    .map((word) => (/\d/.test(word) ? word : word.slice(0, 3)))
    .join(' ');
  if (/\p{L}/u.test(words)) return inFormats(words, MONTH_NAME_FORMATS);
  // A short year comes first only where dashes imitate ISO dates.
  const orders: DateOrder[] = written.includes('-') ? ['mdy', 'dmy', 'ymd'] : ['mdy', 'dmy'];
  const readings = orders
    .map((order) => [order, inFormats(words, NUMERIC_FORMATS[order])])
    .filter((it) => it[1]);
  return readings.length > 0 ? Object.fromEntries(readings) : null;
}

function inFormats(words: string, formats: string[]): string | null {
  for (const format of formats) {
    const date = DateTime.fromFormat(words, format, { zone: 'utc', locale: 'en-US' });
    if (date.isValid) return date.year >= 1900 ? date.toISODate() : null;
  }
  return null;
}

/** The session that a cell ends with, and what stands before it. */
export function sessionAtEnd(written: string): (Session & { before: string }) | null {
  if (written.length > 100 || !/[a-z]{2}/i.test(written)) return null;
  const text = written.trim().replace(/(?<=[a-z])[\s_-]+(?=[a-z])/gi, ' ');
  for (const [ending, session] of ENDINGS) {
    const at = text.search(ending);
    if (at >= 0) return { ...session, before: text.slice(0, at) };
  }
  return null;
}

/** A time of day says more than a session, unless it is a placeholder. */
export function atSessionTime({ date, clock }: Spelling, { latest, afterClose }: Session): Spelling {
  if (clock && !isMidnight(date, clock)) return { date, clock, afterClose };
  return { date, clock: latest ? { time: latest, zone: NEW_YORK } : null };
}

/**
 * Midnight is how programs write a date that has no time, and taken at its word it comes before the news.
 * It counts as written, or in New York: Parquet files and Unix times keep a local midnight in UTC.
 */
export function isMidnight(date: Spelling['date'], { time, zone }: Clock): boolean {
  if (time === '00:00:00') return true;
  if (!/^0[45]:00:00$/.test(time) || !/^UTC(?:\+00?:00)?$/i.test(zone ?? '')) return false;
  const days = typeof date === 'string' ? [date] : Object.values(date);
  return days.some((day) => formatNewYork(instantAt(day, time, 'UTC')).includes('T00:00:00'));
}
