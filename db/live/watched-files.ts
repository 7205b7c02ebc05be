import { sql } from 'drizzle-orm';
import type { Queries } from '../database.ts';
import { watchedFiles } from '../schema/live.ts';

export async function loadFileStamps(db: Queries): Promise<Map<string, string>> {
  return new Map((await db.select().from(watchedFiles)).map(({ path, stamp }) => [path, stamp]));
}

export async function storeFileStamps(db: Queries, files: { path: string; stamp: string }[]): Promise<void> {
  await db.execute(sql`
    insert into ${watchedFiles} select path, stamp
    from json_populate_recordset(null::${watchedFiles}, ${JSON.stringify(files.map(({ path, stamp }) => ({ path, stamp })))})
    on conflict (path) do update set stamp = excluded.stamp`);
}
