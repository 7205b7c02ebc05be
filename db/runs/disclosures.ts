import { type SQL, sql } from 'drizzle-orm';
import type { Disclosure, Source } from '../../core/disclosure/disclosure.ts';
import { hashOfValue } from '../../core/hash.ts';
import { array, insertRows, milliseconds, type Queries, rowsOf } from '../database.ts';
import { disclosures, members, runs, sources } from '../schema/record.ts';
import { readings } from '../schema/results.ts';
import { storeSources } from './texts.ts';

/** Gives each disclosure's id. Storing one again changes nothing. */
export async function storeDisclosures(db: Queries, found: Disclosure[]): Promise<Map<Disclosure, number>> {
  if (found.length === 0) return new Map();
  const hashes = await storeSources(
    db,
    found.map(({ source }) => source.body),
  );
  const keyed = found.map((disclosure, index) => {
    const { accession, cik, releasedAt, form, items, source } = disclosure;
    const content = { accession, cik, form, items, format: source.format, source: hashes[index] as string };
    const key = hashOfValue({ ...content, releasedAt });
    return { disclosure, row: { ...content, key, releasedAt: new Date(releasedAt) } };
  });
  const rows = keyed.map(({ row }) => row);
  await insertRows(db, disclosures, rows, sql`order by key on conflict do nothing`);
  const keys = rows.map(({ key }) => key);
  const stored = await rowsOf<{ id: number; key: string }>(
    db,
    sql`select id::float8, key from ${disclosures} where key = any(${array(keys, 'text')})`,
  );
  const ids = new Map(stored.map(({ key, id }) => [key, id]));
  return new Map(keyed.map(({ disclosure, row }) => [disclosure, ids.get(row.key) as number]));
}

/** It stays packed until it reaches the process that cleans it. */
export interface PackedSource extends Pick<Disclosure, 'releasedAt'>, Pick<Source, 'format'> {
  packed: Uint8Array;
}

export async function loadSources(db: Queries, ids: number[]): Promise<Map<number, PackedSource>> {
  const rows = await rowsOf<PackedSource & { id: number }>(
    db,
    sql`select id::float8, ${milliseconds('released_at')} as "releasedAt", format,
          (select body from ${sources} where hash = source) as packed
        from ${disclosures} where id = any(${array(ids, 'bigint')})`,
  );
  return new Map(rows.map(({ id, ...source }) => [id, source]));
}

/** Two results of one disclosure commit in turn, so the second sees the first and opens the next stage. */
export async function lockDisclosures(tx: Queries, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  await tx.execute(
    sql`select 1 from ${disclosures} where id = any(${array(ids, 'bigint')}) order by id for no key update`,
  );
}

export interface Stored {
  disclosure: number;
  setup: string;
  finbert: string | null;
  live: boolean;
  stored: unknown[];
}

/**
 * The values of `expressions` for each of these disclosures and each way that some run asks for it. They may use
 * `asked` and the reading `r`. A disclosure whose reading has no words is left out, since nothing more is done with it.
 */
export function loadStored(db: Queries, ids: number[], expressions: SQL[]): Promise<Stored[]> {
  return rowsOf(
    db,
    sql`
      select asked.disclosure::float8, asked.setup, asked.finbert, asked.live,
        json_build_array(${sql.join(expressions, sql`, `)}) as stored
      from (
        select distinct m.disclosure, run.setup, run.finbert, run.aggregator,
          run.rationales or m.rationales as rationales, run.kind = 'live' as live
        from (select disclosure, run, rationales from ${members} where disclosure = any(${array(ids, 'bigint')}) offset 0) m
        join ${runs} run on run.id = m.run
      ) asked
      left join ${readings} r on r.disclosure = asked.disclosure and r.setup = asked.setup
      where r.disclosure is null or r.text is not null
      order by asked.disclosure, asked.live desc`,
  );
}
