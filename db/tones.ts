import { inArray } from 'drizzle-orm';
import type { Tone } from '../core/judgment/judgment.ts';
import { inLockOrder, type Queries } from './database.ts';
import { tones } from './schema/results.ts';

export interface ToneKey {
  text: string;
  finbert: string;
}

export function findTones(db: Queries, textHashes: string[]): Promise<ToneKey[]> {
  return db
    .select({ text: tones.text, finbert: tones.finbert })
    .from(tones)
    .where(inArray(tones.text, textHashes));
}

export async function storeTones(tx: Queries, rows: (ToneKey & Tone)[]): Promise<void> {
  if (rows.length === 0) return;
  await tx
    .insert(tones)
    .values(inLockOrder(rows, ({ text, finbert }) => text + finbert))
    .onConflictDoNothing();
}
