import { z } from 'zod';
import { REGIMES } from '../../../core/evaluation/groups.ts';
import type { Queries } from '../../../db/database.ts';
import { phrasePattern, type VerdictSearch } from '../../operations/results/find-verdicts.ts';
import { predictionFilter } from '../filters.ts';
import { Day, Item, Ticker } from '../shapes.ts';
import { listOf } from './form-values.ts';

export const Phrase = z.string().max(200);

/** The address of the verdicts, and of their download. */
export const VerdictQuery = z
  .strictObject({
    q: Phrase,
    ticker: listOf(Ticker, 500),
    from: Day,
    to: Day,
    item: Item,
    agents: z.enum(['disagreement', ...REGIMES]),
    run: z.string(),
    cursor: z.string().max(200),
  })
  .partial()
  .refine(({ from, to }) => !from || !to || from <= to, 'the first date is after the last');

export async function searchOf(db: Queries, query: z.output<typeof VerdictQuery>): Promise<VerdictSearch> {
  const { q = '', ticker, item, agents } = query;
  return {
    ...(await predictionFilter(db, query, ticker)),
    item,
    pattern: phrasePattern(q) || undefined,
    regimes: agents === 'disagreement' ? ['split', 'high_conflict'] : agents && [agents],
  };
}
