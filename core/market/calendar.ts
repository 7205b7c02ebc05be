/** Dates are `YYYY-MM-DD` and times `HH:MM:SS`, both in New York, so that they compare as text. */

/** EDGAR begins in 1993. Years to come follow today's rules, and cannot know of unplanned closures. */
export const CALENDAR = { first: '1993-01-01', last: '2099-12-31' } as const;
export const OPENING_TIME = '09:30:00';

const [SUNDAY, MONDAY, WEDNESDAY, THURSDAY, FRIDAY, SATURDAY] = [0, 1, 3, 4, 5, 6];
const DAY_MS = 86_400_000;

const SPECIAL_CLOSURES = new Set([
  // Days of mourning for former presidents
  ...['1994-04-27', '2004-06-11', '2007-01-02', '2018-12-05', '2025-01-09'],
  // The attacks of 11 September
  ...['2001-09-11', '2001-09-12', '2001-09-13', '2001-09-14'],
  // Hurricane Sandy
  ...['2012-10-29', '2012-10-30'],
]);

const SPECIAL_CLOSING_TIMES: Record<string, string> = {
  '1994-02-11': '14:30:00',
  '1996-01-08': '14:00:00',
  '1997-10-27': '15:30:00',
  '1997-12-26': '13:00:00',
  '1999-12-31': '13:00:00',
  '2003-12-26': '13:00:00',
};

interface Day {
  year: number;
  month: number;
  day: number;
  weekday: number;
}

export function isInCalendar(date: string): boolean {
  return date >= CALENDAR.first && date <= CALENDAR.last;
}

/** When the New York Stock Exchange closes on a date; null if it does not open. */
export const closingTime = remembered((date) => {
  const utc = new Date(date);
  const [year, month, day] = [utc.getUTCFullYear(), utc.getUTCMonth() + 1, utc.getUTCDate()];
  const parts = { year, month, day, weekday: utc.getUTCDay() };
  if (parts.weekday === SATURDAY || parts.weekday === SUNDAY) return null;
  if (SPECIAL_CLOSURES.has(date) || isHoliday(parts)) return null;
  return SPECIAL_CLOSING_TIMES[date] ?? (isHalfDay(parts) ? '13:00:00' : '16:00:00');
});

export const nextTradingDay = remembered((date) => nearestTradingDay(date, DAY_MS));
export const previousTradingDay = remembered((date) => nearestTradingDay(date, -DAY_MS));

/** The trading days in order, as far as any has been asked for. */
const numbered = { dates: [] as string[], epochDays: [] as number[], byDate: new Map<string, number>() };

/** Numbers one more trading day. False at the end of the calendar. */
function numberNextDay(): boolean {
  const date = nextTradingDay(numbered.dates.at(-1) ?? CALENDAR.first);
  if (date === null) return false;
  numbered.byDate.set(date, numbered.dates.push(date) - 1);
  numbered.epochDays.push(Date.parse(date) / DAY_MS);
  return true;
}

/** How many of the calendar's trading days come before a date that is in it. */
export function dayNumber(date: string): number {
  const known = numbered.byDate.get(date);
  if (known !== undefined) return known;
  const open = closingTime(date) ? date : nextTradingDay(date);
  while (!numbered.byDate.has(open ?? '') && numberNextDay());
  return numbered.byDate.get(open ?? '') ?? numbered.dates.length;
}

/** The trading day with this number, or the nearest that the calendar has. */
export function dateOfDay(day: number): string {
  while (numbered.dates.length <= Math.max(day, 0) && numberNextDay());
  return numbered.dates[Math.max(day, 0)] ?? (numbered.dates.at(-1) as string);
}

/** The same, in days since 1970. */
export function epochDayOf(day: number): number {
  return numbered.epochDays[day] ?? Date.parse(dateOfDay(day)) / DAY_MS;
}

/** Gives null outside the calendar. Inside it, a price file asks about each date once for every ticker. */
function remembered(answer: (date: string) => string | null): (date: string) => string | null {
  const answers = new Map<string, string | null>();
  return (date) => {
    if (!answers.has(date) && isInCalendar(date)) answers.set(date, answer(date));
    return answers.get(date) ?? null;
  };
}

function nearestTradingDay(date: string, step: number): string | null {
  for (let ms = Date.parse(date) + step; ; ms += step) {
    const candidate = new Date(ms).toISOString().slice(0, 10);
    if (!isInCalendar(candidate)) return null;
    if (closingTime(candidate)) return candidate;
  }
}

function isHoliday({ year, month, day, weekday }: Day): boolean {
  const observes = (date: number): boolean =>
    day === date || (day === date + 1 && weekday === MONDAY) || (day === date - 1 && weekday === FRIDAY);
  const isNth = (nth: number, wanted: number): boolean => weekday === wanted && Math.ceil(day / 7) === nth;
  switch (month) {
    case 1: // A New Year's Day on a Saturday is not observed, since the Friday ends the accounting year.
      return observes(1) || (year >= 1998 && isNth(3, MONDAY));
    case 2:
      return isNth(3, MONDAY);
    case 3:
    case 4:
      return Date.UTC(year, month - 1, day + 2) === easterSunday(year);
    case 5:
      return weekday === MONDAY && day >= 25;
    case 6:
      return year >= 2022 && observes(19);
    case 7:
      return observes(4);
    case 9:
      return isNth(1, MONDAY);
    case 11:
      return isNth(4, THURSDAY);
    case 12:
      return observes(25);
    default:
      return false;
  }
}

function isHalfDay({ year, month, day, weekday }: Day): boolean {
  if (month === 11) return weekday === FRIDAY && day >= 23 && day <= 29;
  if (month === 12) return day === 24;
  if (month !== 7 || year < 1995) return false;
  // Until 2013, a Fourth of July on a Thursday shortened the Friday after it and not the Wednesday before.
  if (year < 2013) return day === 3 ? weekday !== WEDNESDAY : day === 5 && weekday === FRIDAY;
  return day === 3;
}

/** The Gregorian computus: the first Sunday after the church's full moon of spring. */
function easterSunday(year: number): number {
  const century = Math.floor(year / 100);
  const correction = century - Math.floor(century / 4) - Math.floor((8 * century + 13) / 25);
  const moon = (19 * (year % 19) + 15 + correction) % 30;
  const daysAfterEquinox = moon === 29 || (moon === 28 && year % 19 > 10) ? moon - 1 : moon;
  const fullMoon = new Date(Date.UTC(year, 2, 21 + daysAfterEquinox));
  return fullMoon.getTime() + (7 - fullMoon.getUTCDay()) * DAY_MS;
}
