import { DateTime, IANAZone } from 'luxon';
import { InputError } from '../errors.ts';

export const NEW_YORK = 'America/New_York';

/** News that is timed only as before the open, or in market hours, counts as out at the last second that fits. */
export const BEFORE_OPEN = '09:29:59';
export const BEFORE_CLOSE = '15:59:59';

const WEEK_MS = 7 * 86_400_000;

/** Luxon asks Intl for every offset, which is slow. New York's clocks have never changed twice in a week. */
class NewYorkZone extends IANAZone {
  private readonly byWeek = new Map<number, number>();

  override offset(ms: number): number {
    const week = Math.floor(ms / WEEK_MS);
    const offset = this.atStartOf(week);
    return offset === this.atStartOf(week + 1) ? offset : super.offset(ms);
  }

  private atStartOf(week: number): number {
    if (!this.byWeek.has(week)) this.byWeek.set(week, super.offset(week * WEEK_MS));
    return this.byWeek.get(week) as number;
  }
}

/** Made on first use, since that loads the system's time zones. */
let madeZone: NewYorkZone | undefined;

function newYork(): NewYorkZone {
  madeZone ??= new NewYorkZone(NEW_YORK);
  return madeZone;
}

/** Like `2024-05-02T16:20:00-04:00`. */
export function formatNewYork(ms: number): string {
  const time = DateTime.fromMillis(Math.floor(ms / 1000) * 1000, { zone: newYork() });
  return time.toISO({ suppressMilliseconds: true }) ?? 'invalid time';
}

/** `YYYY-MM-DD`. */
export function dateInNewYork(ms: number): string {
  return formatNewYork(ms).slice(0, 10);
}

/** A submission header's `YYYYMMDDHHMMSS`, which is always New York's time. */
export function fromEdgarTime(stamp: string): number {
  const time = DateTime.fromFormat(stamp, 'yyyyMMddHHmmss', { zone: newYork(), locale: 'en-US' });
  if (!time.isValid) throw new InputError(`the acceptance time ${JSON.stringify(stamp)} is not a time`);
  return time.toMillis();
}

/** When clocks in `zone` show `YYYY-MM-DD` and `HH:MM:SS`. */
export function instantAt(date: string, time: string, zone: string): number {
  return DateTime.fromISO(`${date}T${time}`, { zone: zone === NEW_YORK ? newYork() : zone }).toMillis();
}

/** When a release that has a date and no time is taken to have come out. */
export function endOfDay(date: string): number {
  return instantAt(date, '23:59:59', NEW_YORK);
}
