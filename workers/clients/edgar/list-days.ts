import { addDays, isEdgarOpen } from './business-days.ts';
import type { EdgarClient } from './client.ts';
import type { Listing } from './listing.ts';
import type { IndexRow } from './replies.ts';

const FIRST_DAY = '1993-01-01';
/** An index holds a few filings that are dated before its own day. */
const DAYS_READ_AHEAD = 5;
/** An index that has not come by then is not on its way. */
const LONGEST_DELAY_DAYS = 7;

interface Days {
  from: string;
  to: string;
  /** Adds the row to the listing, if it is wanted. */
  keep(row: IndexRow): void;
}

/** Lists everything filed, from the daily indexes. */
export async function listDays(client: EdgarClient, listing: Listing, days: Days): Promise<void> {
  const { today } = listing.options;
  const keep = (rows: IndexRow[] = []): void => {
    for (const row of rows) days.keep(row);
  };
  const published: { date: string; path: string }[] = [];
  const absent = new Map<string, string[]>();
  for (const [quarter, dates] of datesByQuarter(days, today)) {
    // A quarter has no directory until its first index is out.
    const names = await listing.read(
      quarter,
      async (signal) => new Set(await client.dailyIndexNames(quarter, signal)),
    );
    for (const date of names ? dates : []) {
      const name = indexNamesOf(date).find((candidate) => names?.has(candidate));
      if (name) published.push({ date, path: `daily-index/${quarter}/${name}` });
      else if (date <= days.to && isEdgarOpen(date))
        absent.set(quarter, [...(absent.get(quarter) ?? []), date]);
    }
  }
  await listing.each(published, async ({ date, path }) => {
    keep(await listing.read(date, (signal) => client.masterIndex(path, signal)));
  });

  const isToCome = (date: string): boolean =>
    date > (published.at(-1)?.date ?? '') && date >= addDays(today, -LONGEST_DELAY_DAYS);
  for (const [quarter, dates] of absent) {
    // Either EDGAR was closed by decree or the day's index is lost. The quarter's own index knows which.
    const passed = dates.filter((date) => !isToCome(date));
    if (passed.length === 0) continue;
    const path = `full-index/${quarter}/master.idx`;
    const rows = await listing.read(spanOf(passed), (signal) => client.masterIndex(path, signal));
    keep(rows?.filter((row) => passed.includes(row.filedOn)));
    const beyond = passed.filter((date) => rows?.every((row) => row.filedOn < date));
    if (beyond.length > 0) listing.miss(spanOf(beyond), "EDGAR's indexes stop before that.");
  }

  for (const date of [...absent.values()].flat().filter(isToCome))
    listing.miss(date, "a day's index is not published until that night, after 22:00 in New York.");
}

function datesByQuarter({ from, to }: Days, today: string): Map<string, string[]> {
  const quarters = new Map<string, string[]>();
  const last = to < addDays(today, -DAYS_READ_AHEAD) ? addDays(to, DAYS_READ_AHEAD) : today;
  for (let date = from < FIRST_DAY ? FIRST_DAY : from; date <= last; date = addDays(date, 1)) {
    const quarter = `${date.slice(0, 4)}/QTR${Math.ceil(Number(date.slice(5, 7)) / 3)}`;
    if (!quarters.get(quarter)?.push(date)) quarters.set(quarter, [date]);
  }
  return quarters;
}

/** The first years' indexes have other names, and are left to the quarterly index. */
function indexNamesOf(date: string): string[] {
  const name = `master.${date.replaceAll('-', '')}.idx`;
  return [name, `${name}.gz`];
}

function spanOf(dates: string[]): string {
  return dates.length > 3 ? `${dates.length} days from ${dates[0]} to ${dates.at(-1)}` : dates.join(', ');
}
