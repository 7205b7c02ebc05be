import { and, eq, inArray } from 'drizzle-orm';
import type { Queries } from '../database.ts';
import { texts } from '../schema/record.ts';
import { readings } from '../schema/results.ts';

const PAGE_TEXTS = 100;

/** Whole cleaned texts, before any budget. They come a few at a time, since together they may not fit in memory. */
export async function* cleanedTexts(
  db: Queries,
  setup: string,
  disclosures: number[],
): AsyncGenerator<{ disclosure: number; text: string }> {
  for (let start = 0; start < disclosures.length; start += PAGE_TEXTS) {
    const page = disclosures.slice(start, start + PAGE_TEXTS);
    yield* await db
      .select({ disclosure: readings.disclosure, text: texts.body })
      .from(readings)
      .innerJoin(texts, eq(texts.hash, readings.text))
      .where(and(eq(readings.setup, setup), inArray(readings.disclosure, page)));
  }
}
