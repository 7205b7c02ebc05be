import { sql } from 'drizzle-orm';
import type { Disclosure, Source } from '../../core/disclosure/disclosure.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { Standing } from '../../core/stage.ts';
import { array, insertRows, type Queries, rowsOf } from '../database.ts';
import { UNEXPLAINED } from '../results/judgments.ts';
import { disclosures, members, runs, sources } from '../schema/record.ts';
import { judgments, predictions, readings, tones } from '../schema/results.ts';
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
    sql`select id::float8, (extract(epoch from released_at) * 1000)::float8 as "releasedAt", format,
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

export interface RunStanding extends Standing {
  disclosure: number;
  setup: string;
  finbert: string | null;
  live: boolean;
}

/** Where these disclosures stand, for each set-up and FinBERT that some run asks of them. */
export function loadStandings(db: Queries, ids: number[]): Promise<RunStanding[]> {
  return rowsOf<RunStanding>(
    db,
    sql`
      select asked.disclosure::float8, asked.setup, asked.finbert, asked.live,
        case when r.disclosure is null then 'unread' when r.text is null then 'empty' else 'read' end as text,
        array(select agent from ${judgments} j where j.disclosure = asked.disclosure and j.setup = asked.setup
          and not (asked.rationales and ${UNEXPLAINED})) as judged,
        exists(select from ${predictions} p where p.disclosure = asked.disclosure and p.setup = asked.setup
          and p.aggregator is not distinct from asked.aggregator) as predicted,
        case when asked.finbert is not null
          then exists(select from ${tones} t where t.text = r.text and t.finbert = asked.finbert) end as toned
      from (
        select distinct m.disclosure, run.setup, run.finbert, run.aggregator, run.rationales, run.kind = 'live' as live
        from (select disclosure, run from ${members} where disclosure = any(${array(ids, 'bigint')}) offset 0) m
        join ${runs} run on run.id = m.run
      ) asked
      left join ${readings} r on r.disclosure = asked.disclosure and r.setup = asked.setup
      order by asked.disclosure, asked.live desc`,
  );
}
