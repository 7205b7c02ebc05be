import { type SQL, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { hashOfValue } from '../../core/hash.ts';
import type { FilingRules } from '../../core/run.ts';
import type { ModelSpec, Setup } from '../../core/setup.ts';
import { insertRows, type Queries, rowsOf } from '../database.ts';
import { finberts, runs, setups, texts } from '../schema/record.ts';

/** Gives the hash that a set-up, or FinBERT's spec, is known by. */
export async function storeSpec(db: Queries, spec: Setup | ModelSpec): Promise<string> {
  const hash = hashOfValue(spec);
  await insertRows(db, 'agents' in spec ? setups : finberts, [{ hash, spec } as never]);
  return hash;
}

/** Specs never change, so each is read once. */
export class Specs {
  private readonly known = new LRUCache<string, object>({ max: 64 });

  setup(db: Queries, hash: string): Promise<Setup> {
    return this.read(db, hash, sql`select spec from ${setups} where hash = ${hash}`);
  }

  finbert(db: Queries, hash: string): Promise<ModelSpec> {
    return this.read(db, hash, sql`select spec from ${finberts} where hash = ${hash}`);
  }

  filingRules(db: Queries, hash: string): Promise<FilingRules> {
    return this.read(db, hash, sql`select body::json as spec from ${texts} where hash = ${hash}`);
  }

  private async read<Spec extends object>(db: Queries, hash: string, query: SQL): Promise<Spec> {
    const spec = this.known.get(hash) ?? (await rowsOf<{ spec: Spec }>(db, query))[0]?.spec;
    if (!spec) throw new Error(`the database has no spec ${hash}`);
    this.known.set(hash, spec);
    return spec as Spec;
  }
}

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
