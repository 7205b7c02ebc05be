import { inArray } from 'drizzle-orm';
import { hashOf } from '../core/hash.ts';
import { inLockOrder, type Queries } from './database.ts';
import { texts } from './schema/record.ts';

/** Gives the bodies' hashes, in order. A body that is already stored is not sent again. */
export async function storeTexts(db: Queries, bodies: string[]): Promise<string[]> {
  const hashes = bodies.map(hashOf);
  const stored = await db.select({ hash: texts.hash }).from(texts).where(inArray(texts.hash, hashes));
  const known = new Set(stored.map(({ hash }) => hash));
  const missing = hashes.flatMap((hash, index) => {
    if (known.has(hash)) return [];
    known.add(hash);
    // Postgres text cannot hold NUL, which the cleaner removes anyway.
    return [{ hash, body: (bodies[index] as string).replaceAll('\0', ' ') }];
  });
  if (missing.length > 0) {
    await db
      .insert(texts)
      .values(inLockOrder(missing, ({ hash }) => hash))
      .onConflictDoNothing();
  }
  return hashes;
}

export async function loadTexts(db: Queries, hashes: string[]): Promise<Map<string, string>> {
  const rows = await db.select().from(texts).where(inArray(texts.hash, hashes));
  return new Map(rows.map(({ hash, body }) => [hash, body]));
}
