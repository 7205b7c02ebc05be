import { and, sql } from 'drizzle-orm';
import { array, insertRows, milliseconds, type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { sightings } from '../schema/live.ts';
import { disclosures, members, runs } from '../schema/record.ts';
import { ROUND_REQUEST } from './rounds.ts';

/** A row of a round, with its times. */
export interface Sighting {
  run: number;
  /** The round's, and so the run's. */
  name: string;
  position: number;
  seenAt: number;
  /** Null while it is not signalled, and for a row that version 0.1.0 signalled. */
  signalledAt: number | null;
}

/** The rounds' rows that were not excluded. Each field narrows the choice. */
export function loadSightings(
  db: Queries,
  only: { run?: number; tickers?: string[]; acceptedSince?: Date },
): Promise<Sighting[]> {
  const chosen = and(
    sql`run.request = ${ROUND_REQUEST} and m.excluded_reason is null`,
    only.run === undefined ? undefined : sql`m.run = ${only.run}`,
    only.tickers && sql`m.ticker = any(${array(only.tickers, 'text')})`,
    only.acceptedSince && sql`m.released_at >= ${only.acceptedSince}`,
  );
  return rowsOf(
    db,
    sql`
      select m.run, run.name, m.position,
        ${milliseconds('coalesce(s.seen_at, run.created_at)')} as "seenAt",
        ${milliseconds('s.signalled_at')} as "signalledAt"
      from ${members} m join ${runs} run on run.id = m.run
      left join ${sightings} s on s.run = m.run and s.position = m.position
      where ${chosen} order by m.run, m.position`,
  );
}

export function storeSeen(tx: Queries, run: Run, positions: number[], seenAt: Date): Promise<void> {
  return insertRows(
    tx,
    sightings,
    positions.map((position) => ({ run: run.id, position, seenAt })),
  );
}

export function storeSignalled(
  tx: Queries,
  run: Run,
  rows: { position: number }[],
  signalledAt: Date,
): Promise<void> {
  return insertRows(
    tx,
    sightings,
    rows.map(({ position }) => ({ run: run.id, position, seenAt: run.createdAt, signalledAt })),
    sql`on conflict (run, position) do update set signalled_at = excluded.signalled_at`,
  );
}

/** By position, the other round that has signalled a row of this run. */
export async function findSignalledElsewhere(db: Queries, run: Run): Promise<Map<number, string>> {
  const rows = await rowsOf<{ position: number; name: string }>(
    db,
    sql`
      select m.position, run.name
      from ${members} m
      join ${disclosures} d on d.id = m.disclosure
      join ${members} other on other.disclosure = m.disclosure and other.run <> m.run
        and (d.accession is not null or other.ticker is not distinct from m.ticker)
      join ${sightings} s on s.run = other.run and s.position = other.position and s.signalled_at is not null
      join ${runs} run on run.id = other.run
      where m.run = ${run.id}`,
  );
  return new Map(rows.map(({ position, name }) => [position, name]));
}

/** For each of these rows, when a poll saw it, if one did. */
export async function findSeenTimes(
  db: Queries,
  rows: { run: number | null; position: number }[],
): Promise<(number | null)[]> {
  const found = await rowsOf<{ seenAt: number | null }>(
    db,
    sql`
      select ${milliseconds('s.seen_at')} as "seenAt"
      from rows from (json_to_recordset(${JSON.stringify(rows)}) as (run int, position int))
        with ordinality asked(run, position, turn)
      left join ${sightings} s using (run, position) order by turn`,
  );
  return found.map(({ seenAt }) => seenAt);
}
