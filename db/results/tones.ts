import { inArray, sql } from 'drizzle-orm';
import type { Tone } from '../../core/judgment/judgment.ts';
import { insertRows, type Queries } from '../database.ts';
import { tones } from '../schema/results.ts';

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

export function storeTones(tx: Queries, rows: (ToneKey & Tone)[]): Promise<void> {
  return insertRows(tx, tones, rows, sql`order by "text", finbert on conflict do nothing`);
}
