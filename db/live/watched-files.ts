import { sql } from 'drizzle-orm';
import { insertRows, type Queries } from '../database.ts';
import { watchedFiles } from '../schema/live.ts';

export async function loadFileStamps(db: Queries): Promise<Map<string, string>> {
  return new Map((await db.select().from(watchedFiles)).map(({ path, stamp }) => [path, stamp]));
}

export async function storeFileStamps(db: Queries, files: { path: string; stamp: string }[]): Promise<void> {
  const rows = files.map(({ path, stamp }) => ({ path, stamp }));
  await insertRows(db, watchedFiles, rows, sql`on conflict (path) do update set stamp = excluded.stamp`);
}
