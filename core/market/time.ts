import { DateTime } from 'luxon';
import { InputError } from '../errors.ts';

export const NEW_YORK = 'America/New_York';

/** Like `2024-05-02T16:20:00-04:00`. Its first ten characters are the date in New York. */
export function formatNewYork(ms: number): string {
  const time = DateTime.fromMillis(Math.floor(ms / 1000) * 1000, { zone: NEW_YORK });
  return time.toISO({ suppressMilliseconds: true }) ?? 'invalid time';
}

/** A submission header's `YYYYMMDDHHMMSS`, which is always New York's time. */
export function fromEdgarTime(stamp: string): number {
  const time = DateTime.fromFormat(stamp, 'yyyyMMddHHmmss', { zone: NEW_YORK, locale: 'en-US' });
  if (!time.isValid) throw new InputError(`the acceptance time ${JSON.stringify(stamp)} is not a time`);
  return time.toMillis();
}

/** When clocks in `zone` show `YYYY-MM-DD` and `HH:MM:SS`. */
export function instantAt(date: string, time: string, zone: string): number {
  return DateTime.fromISO(`${date}T${time}`, { zone }).toMillis();
}

/** When a release that has a date and no time is taken to have come out. */
export function endOfDay(date: string): number {
  return instantAt(date, '23:59:59', NEW_YORK);
}
