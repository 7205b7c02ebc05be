import { sql } from 'drizzle-orm';
import type { Sample } from '../../core/evaluation/split.ts';
import type { Queries } from '../database.ts';
import { members } from '../schema/record.ts';

/** A run with no aggregator has no predictions of its own to hold its split, so its members do. */
export async function storeVoteSamples(
  db: Queries,
  run: number,
  rows: { position: number }[],
  samples: Sample[],
): Promise<void> {
  const split = rows.flatMap(({ position }, at) =>
    samples[at] === 'later' ? [] : { position, sample: samples[at] },
  );
  await db.execute(sql`
    update ${members} m set sample = changed.sample
    from (
      select position, fresh.sample
      from json_to_recordset(${JSON.stringify(split)}) fresh(position int, sample text)
      full join (select position, sample from ${members} where run = ${run} and sample is not null) stored using (position)
      where fresh.sample is distinct from stored.sample) changed
    where m.run = ${run} and m.position = changed.position`);
}
