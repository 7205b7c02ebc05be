import { eq } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { hashOfValue } from '../../core/hash.ts';
import type { FilingRules } from '../../core/run.ts';
import type { ModelSpec, Setup } from '../../core/setup.ts';
import type { Queries } from '../database.ts';
import { finberts, setups } from '../schema/record.ts';
import { loadTexts } from './texts.ts';

export async function storeSetup(db: Queries, spec: Setup): Promise<string> {
  const hash = hashOfValue(spec);
  await db.insert(setups).values({ hash, spec }).onConflictDoNothing();
  return hash;
}

export async function storeFinbert(db: Queries, spec: ModelSpec): Promise<string> {
  const hash = hashOfValue(spec);
  await db.insert(finberts).values({ hash, spec }).onConflictDoNothing();
  return hash;
}

/** Specs never change, so each is read once. */
export class Specs {
  private readonly known = new Map<string, Setup | ModelSpec>();
  private readonly rules = new LRUCache<string, FilingRules>({ max: 8 });

  async setup(db: Queries, hash: string): Promise<Setup> {
    return (await this.read(db, setups, hash)) as Setup;
  }

  async finbert(db: Queries, hash: string): Promise<ModelSpec> {
    return (await this.read(db, finberts, hash)) as ModelSpec;
  }

  async filingRules(db: Queries, hash: string): Promise<FilingRules> {
    const rules = this.rules.get(hash) ?? JSON.parse((await loadTexts(db, [hash])).get(hash) as string);
    this.rules.set(hash, rules);
    return rules;
  }

  private async read(
    db: Queries,
    table: typeof setups | typeof finberts,
    hash: string,
  ): Promise<Setup | ModelSpec> {
    const known = this.known.get(hash);
    if (known) return known;
    const [row] = await db.select({ spec: table.spec }).from(table).where(eq(table.hash, hash));
    if (!row) throw new Error(`the database has no spec ${hash}`);
    this.known.set(hash, row.spec);
    return row.spec;
  }
}
