import { and, eq, sql } from 'drizzle-orm';
import { chunksOf } from '../../core/collections.ts';
import { dateOfDay, dayNumber, epochDayOf } from '../../core/market/calendar.ts';
import { type DailySeries, endOf, NO_DAYS, withGapsFilled } from '../../core/market/daily-series.ts';
import { array, type Queries } from '../database.ts';
import { dailyReturns } from '../schema/record.ts';

const SECURITIES_PER_QUERY = 100;
const BYTES = Float64Array.BYTES_PER_ELEMENT;

type Packed = Pick<typeof dailyReturns.$inferSelect, 'firstDate' | 'lastDate' | 'returns'>;

/** By security. One that the run lacks is absent. */
export async function loadDailyReturns(
  db: Queries,
  run: number,
  securities: string[],
): Promise<Map<string, DailySeries>> {
  const found = new Map<string, DailySeries>();
  for (const batch of chunksOf(securities, SECURITIES_PER_QUERY)) {
    const asked = array(batch, 'text');
    const rows = await db
      .select()
      .from(dailyReturns)
      .where(and(eq(dailyReturns.run, run), sql`security = any(${asked})`));
    for (const row of rows) found.set(row.security, unpacked(row));
  }
  return found;
}

/** Only for `storeOutcomes`, which holds the run. A stored day stands, unless told to `replace`. */
export async function mergeDailyReturns(
  tx: Queries,
  run: number,
  offered: Map<string, DailySeries>,
  replace: boolean,
): Promise<void> {
  const securities = [...offered.keys()];
  for (const batch of chunksOf(securities, SECURITIES_PER_QUERY)) {
    const stored = await loadDailyReturns(tx, run, batch);
    const rows = batch.flatMap((security) => {
      const [old = NO_DAYS, fresh = NO_DAYS] = [stored.get(security), offered.get(security)];
      const merged = replace ? withGapsFilled(fresh, old) : withGapsFilled(old, fresh);
      return merged === old || merged.values.length === 0 ? [] : { run, security, ...packed(merged) };
    });
    if (rows.length === 0) continue;
    await tx
      .insert(dailyReturns)
      .values(rows)
      .onConflictDoUpdate({
        target: [dailyReturns.run, dailyReturns.security],
        set: {
          firstDate: sql`excluded.first_date`,
          lastDate: sql`excluded.last_date`,
          returns: sql`excluded.returns`,
        },
      });
  }
}

/** By calendar day, so that a closure which a later version learns of shifts no return. */
function packed(series: DailySeries): Packed {
  const [first, last] = [series.first, endOf(series) - 1];
  const start = epochDayOf(first);
  const days = new Float64Array(epochDayOf(last) - start + 1).fill(Number.NaN);
  series.values.forEach((value, at) => {
    days[epochDayOf(first + at) - start] = value;
  });
  return { firstDate: dateOfDay(first), lastDate: dateOfDay(last), returns: Buffer.from(days.buffer) };
}

function unpacked({ firstDate, lastDate, returns }: Packed): DailySeries {
  const [first, start] = [dayNumber(firstDate), Date.parse(firstDate) / 86_400_000];
  const values = new Float64Array(dayNumber(lastDate) - first + 1).map((_, at) => {
    const offset = (epochDayOf(first + at) - start) * BYTES;
    return offset < returns.length ? returns.readDoubleLE(offset) : Number.NaN;
  });
  return { first, values };
}
