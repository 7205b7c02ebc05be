import { and, eq, getTableColumns, inArray, sql } from 'drizzle-orm';
import type { Outcomes } from '../../core/market/target.ts';
import { insertRows, type Queries } from '../database.ts';
import { positions } from '../schema/live.ts';
import { members } from '../schema/record.ts';

export type LivePosition = typeof positions.$inferSelect;

/** By day and ticker, each with the returns of the row that decided it. Without `dates`, those of every day. */
export function loadPositions(
  db: Queries,
  dates?: string[],
): Promise<(LivePosition & { outcomes: Outcomes | null })[]> {
  return db
    .select({ ...getTableColumns(positions), outcomes: members.outcomes })
    .from(positions)
    .innerJoin(members, and(eq(members.run, positions.run), eq(members.position, positions.position)))
    .where(dates && inArray(positions.date, dates))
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
