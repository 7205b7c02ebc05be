import { DateTime } from 'luxon';
import { closingTime } from '../../../core/market/calendar.ts';

const [MONDAY, FRIDAY] = [1, 5];

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * 86_400_000).toISOString().slice(0, 10);
}

/** False on weekends and on federal holidays, which are not quite the exchange's. */
export function isEdgarOpen(date: string): boolean {
  const { year, month, day, weekday } = DateTime.fromISO(date, { zone: 'utc' });
  const observes = (holiday: number): boolean =>
    day === holiday ||
    (day === holiday + 1 && weekday === MONDAY) ||
    (day === holiday - 1 && weekday === FRIDAY);
  const isMonday = (nth: number): boolean => weekday === MONDAY && Math.ceil(day / 7) === nth;
  if (weekday > FRIDAY) return false;
  if (month === 1 && isMonday(3)) return false;
  if (month === 6 && year >= 2021 && observes(19)) return false;
  // In these months the exchange has closed for what is no federal holiday, such as Good Friday or a storm.
  if (month === 10) return !isMonday(2);
  if (month === 3 || month === 4) return true;
  if (month === 9) return !isMonday(1);
  if (month === 11 && observes(11)) return false;
  if (month === 12 && day === 31 && weekday === FRIDAY) return false;
  return closingTime(date) !== null;
}

export function businessDayBefore(date: string): string {
  const before = addDays(date, -1);
  return isEdgarOpen(before) ? before : businessDayBefore(before);
}
