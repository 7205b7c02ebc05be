import { type SQL, sql } from 'drizzle-orm';
import { hashOf } from '../../core/hash.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import { sources, texts } from '../schema/record.ts';
import { packSource } from './packed-source.ts';

/** Gives the bodies' hashes, in order. */
export function storeTexts(db: Queries, bodies: string[]): Promise<string[]> {
  // Postgres text cannot hold NUL, which the cleaner removes anyway.
  return storeOnce(db, texts, bodies, (body) => body.replaceAll('\0', ' '));
}

export async function loadTexts(db: Queries, hashes: string[]): Promise<Map<string, string>> {
  const rows = await rowsOf<{ hash: string; body: string }>(
    db,
    sql`select hash, body from ${texts} where ${hasHash(hashes)}`,
  );
  return new Map(rows.map(({ hash, body }) => [hash, body]));
}

/** As `storeTexts`, for filings as they came. Packed here, they are smaller and sooner stored than Postgres has them. */
export function storeSources(db: Queries, bodies: string[]): Promise<string[]> {
  return storeOnce(db, sources, bodies, packSource);
}

/** A body that is already stored is not sent again. */
async function storeOnce(
  db: Queries,
  table: typeof texts | typeof sources,
  bodies: string[],
  stored: (body: string) => string | Buffer,
): Promise<string[]> {
  // A cleaned text and the agents' input are often one string, and come one after the other.
  const hashes: string[] = [];
  for (const [at, body] of bodies.entries())
    hashes.push(body === bodies[at - 1] ? (hashes[at - 1] as string) : hashOf(body));
  const missing = new Map(hashes.map((hash, at) => [hash, bodies[at] as string]));
  for (const { hash } of await rowsOf<{ hash: string }>(
    db,
    sql`select hash from ${table} where ${hasHash(hashes)}`,
  ))
    missing.delete(hash);
  if (missing.size === 0) return hashes;
  // In one order everywhere, so that writers cannot deadlock.
  const rows = [...missing.keys()]
    .sort()
    .map((hash) => sql`(${hash}, ${stored(missing.get(hash) as string)})`);
  await db.execute(
    sql`insert into ${table} (hash, body) values ${sql.join(rows, sql`,`)} on conflict do nothing`,
  );
  return hashes;
}

function hasHash(hashes: string[]): SQL {
  return sql`hash = any(${array(hashes, 'text')})`;
}
