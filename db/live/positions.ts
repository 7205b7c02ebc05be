import { inArray, sql } from 'drizzle-orm';
import { insertRows, type Queries } from '../database.ts';
import { positions } from '../schema/live.ts';

export type LivePosition = typeof positions.$inferSelect;

/** By day and ticker. */
export function loadPositions(db: Queries, dates: string[]): Promise<LivePosition[]> {
  return db
    .select()
    .from(positions)
    .where(inArray(positions.date, dates))
    .orderBy(positions.date, sql`${positions.ticker} collate "C"`);
}

export function storePositions(tx: Queries, rows: LivePosition[]): Promise<void> {
  return insertRows(
    tx,
    positions,
    rows,
    sql`on conflict (date, ticker) do update set (side, reason, run, position, cells, revision, updated_at) =
      (excluded.side, excluded.reason, excluded.run, excluded.position, excluded.cells, excluded.revision, excluded.updated_at)`,
  );
}
