import { and, eq, lte, sql } from 'drizzle-orm';
import type { Queries } from '../database.ts';
import { deliveries } from '../schema/live.ts';

type Delivery = typeof deliveries.$inferSelect;

export async function storeDeliveries(tx: Queries, round: number, bodies: string[]): Promise<void> {
  const now = new Date();
  for (const body of bodies)
    await tx.insert(deliveries).values({ round, body, createdAt: now, notBefore: now });
}

/** A round's calls go out in order. One that is refused holds up no other round. */
export async function findDueDelivery(db: Queries): Promise<Delivery | undefined> {
  const isFirstOfRound = sql`${deliveries.id} in (
    select min(id) from ${deliveries} where state = 'pending' group by round)`;
  const [due] = await db
    .select()
    .from(deliveries)
    .where(and(isFirstOfRound, lte(deliveries.notBefore, new Date())))
    .orderBy(deliveries.tries, deliveries.id)
    .limit(1);
  return due;
}

export async function updateDelivery(db: Queries, id: number, change: Partial<Delivery>): Promise<void> {
  await db
    .update(deliveries)
    .set(change)
    .where(and(eq(deliveries.id, id), eq(deliveries.state, 'pending')));
}

export async function findPendingDelivery(db: Queries): Promise<Delivery | undefined> {
  return (
    await db.select().from(deliveries).where(eq(deliveries.state, 'pending')).orderBy(deliveries.id).limit(1)
  )[0];
}
