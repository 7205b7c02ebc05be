import { desc, eq, inArray, isNull, sql } from 'drizzle-orm';
import { InputError, NotFoundError } from '../../core/errors.ts';
import type { FitRecord } from '../../core/run.ts';
import type { Queries } from '../database.ts';
import { aggregators, promotions } from '../schema/record.ts';

/** Its id is its version. */
export type StoredAggregator = typeof aggregators.$inferSelect;

/** What a combined aggregator's extras come from, so that other rows get theirs in the same way. */
export interface Sources {
  /** The hash of an analysis that holds the word list, and that of the FinBERT. Null where it reads no such tone. */
  dictionary: string | null;
  finbert: string | null;
  features: string[];
}

export type SourcedRecord = FitRecord & { sources?: Sources };

export function sourcesOf(fit: { record: SourcedRecord | null } | undefined): Sources {
  return fit?.record?.sources ?? { dictionary: null, finbert: null, features: [] };
}

export async function loadAggregators(db: Queries, versions: number[]): Promise<StoredAggregator[]> {
  return versions.length > 0 ? db.select().from(aggregators).where(inArray(aggregators.id, versions)) : [];
}

/** Of the aggregator that serves a live run, if it has one. */
export async function loadSourcesOf(db: Queries, version: number | null | undefined): Promise<Sources> {
  return sourcesOf((await loadAggregators(db, version ? [version] : []))[0]);
}

/** Until the transaction ends, nobody else stores, promotes or rolls back. */
export async function lockAggregators(tx: Queries): Promise<void> {
  await tx.execute(sql`select pg_advisory_xact_lock(hashtext('tribunal aggregators'))`);
}

/** Fitting the same rows again stores no new version, and only fills in what its record lacks. */
export async function storeAggregator(
  tx: Queries,
  row: typeof aggregators.$inferInsert,
): Promise<{ version: number }> {
  // Looked up first, and in turn, so that a repeated fit leaves no gap in the version numbers.
  await lockAggregators(tx);
  const [known] = await tx
    .update(aggregators)
    .set({ record: sql`${JSON.stringify(row.record)}::jsonb || ${aggregators.record}` })
    .where(eq(aggregators.key, row.key))
    .returning({ id: aggregators.id });
  if (known) return { version: known.id };
  const [stored] = await tx.insert(aggregators).values(row).returning({ id: aggregators.id });
  return { version: (stored as { id: number }).id };
}

/** Newest first. */
export function listAggregators(db: Queries): Promise<StoredAggregator[]> {
  return db.select().from(aggregators).orderBy(desc(aggregators.id));
}

export async function findPromoted(db: Queries): Promise<StoredAggregator | undefined> {
  const [row] = await db
    .select()
    .from(promotions)
    .innerJoin(aggregators, eq(aggregators.id, promotions.aggregator))
    .where(isNull(promotions.withdrawnAt))
    .orderBy(desc(promotions.id))
    .limit(1);
  return row?.aggregators;
}

export async function findAggregator(db: Queries, version: number): Promise<StoredAggregator> {
  const [aggregator] = await db
    .select()
    .from(aggregators)
    .where(sql`${aggregators.id} = ${version}::numeric`);
  if (!aggregator)
    throw new NotFoundError(
      `there is no aggregator version ${version}; \`tribunal aggregators\` lists them.`,
    );
  return aggregator;
}

export async function promoteAggregator(db: Queries, version: number): Promise<void> {
  await db.insert(promotions).values({ aggregator: version });
}

/** Withdraws the latest promotion. Gives the aggregator that is then in service, if any. */
export async function rollBackPromotion(db: Queries): Promise<StoredAggregator | undefined> {
  const { rowCount } = await db.execute(sql`
    update ${promotions} set withdrawn_at = now()
    where id = (select max(id) from ${promotions} where withdrawn_at is null)`);
  if (rowCount === 0) throw new InputError('no aggregator is promoted, so there is nothing to roll back.');
  return findPromoted(db);
}
