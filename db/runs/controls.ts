import { eq, sql } from 'drizzle-orm';
import { chunksOf } from '../../core/collections.ts';
import type { Disclosure, OwnColumns } from '../../core/disclosure/disclosure.ts';
import type { Join } from '../../core/report/controls.ts';
import { type Database, inTransaction, milliseconds, type Queries, rowsOf } from '../database.ts';
import { aggregators, disclosures, members, runs } from '../schema/record.ts';
import { requestFit } from './runs.ts';

const ROWS_PER_WRITE = 5000;

/** What a join needs to know of a row. */
export interface Joinable extends Pick<Disclosure, 'id' | 'ticker' | 'cik' | 'permno' | 'releasedAt'> {
  origin: string;
  columns?: OwnColumns | null | undefined;
  /** Those of its `columns` that a file of controls added. */
  controls?: OwnColumns | null;
}

export function loadJoinable(db: Queries, run: number): Promise<(Joinable & { position: number })[]> {
  return rowsOf(
    db,
    sql`
      select m.position, m.origin, m.public_id as id, m.ticker, d.cik::float8, m.permno::float8, m.columns,
        ${milliseconds('d.released_at')} as "releasedAt"
      from ${members} m join ${disclosures} d on d.id = m.disclosure where m.run = ${run} order by m.position`,
  );
}

/** Replaces the run's controls, and has it fitted to them. Its earlier fits keep those that they read. */
export function storeControls(
  db: Database,
  run: number,
  join: Join,
  rows: (Joinable & { position: number })[],
): Promise<void> {
  return inTransaction(db, async (tx) => {
    // First, since an import also locks the run before its members.
    await tx.update(runs).set({ controls: join, pricings: sql`pricings + 1` }).where(eq(runs.id, run));
    const readers = await rowsOf<{ id: number }>(
      tx,
      sql`
        select fit.id from ${aggregators} fit join ${runs} run on run.name = any(fit.runs) or run.fit = fit.id
        where run.id = ${run} and fit.record #> '{sources,features}' <> '[]'`,
    );
    const versions = JSON.stringify(readers.map(({ id }) => id));
    for (const chunk of chunksOf(rows, ROWS_PER_WRITE)) {
      const batch = JSON.stringify(chunk.map(({ position, controls }) => ({ position, controls })));
      await tx.execute(sql`
        update ${members} m set controls = new.controls, replaced_controls = (
          select coalesce(jsonb_object_agg(version, coalesce(m.controls::jsonb, '{}')), '{}')
          from jsonb_array_elements_text(${versions}) version) || coalesce(m.replaced_controls, '{}')
        from json_to_recordset(${batch}) new(position int, controls json)
        where m.run = ${run} and m.position = new.position
          and m.controls::text is distinct from new.controls::text`);
    }
    await requestFit(tx, run);
  });
}
