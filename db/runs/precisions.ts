import { sql } from 'drizzle-orm';
import type { ModelSpec } from '../../core/setup.ts';
import { type Queries, rowsOf } from '../database.ts';
import { runs, setups } from '../schema/record.ts';

/** The precisions in which runs have used an embedded agent's model, the earliest first. */
export async function recordedPrecisions(
  db: Queries,
  { name, revision }: Pick<ModelSpec, 'name' | 'revision'>,
): Promise<string[]> {
  const rows = await rowsOf<{ precision: string }>(
    db,
    sql`select agent.value->'model'->>'precision' as precision
      from ${runs} r join ${setups} s on s.hash = r.setup, jsonb_each(s.spec->'agents') agent
      where agent.value->'model' @> ${JSON.stringify({ name, revision, server: 'embedded' })}::jsonb
      group by 1 order by min(r.id)`,
  );
  return rows.map(({ precision }) => precision);
}
