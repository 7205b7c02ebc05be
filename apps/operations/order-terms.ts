import type { Target } from '../../core/market/target.ts';
import { PROFILES, type ProfileName } from '../../core/setup.ts';
import type { Database } from '../../db/database.ts';
import { type Analysis, storeAnalysis } from './analysis.ts';
import type { Order } from './order.ts';

export interface TermFlags {
  profile: ProfileName;
  target?: Target;
  rationales?: 'all' | 'none';
}

/** The part of an order that `run` and `backfill` take from the same flags. */
export async function orderTerms(
  db: Database,
  flags: TermFlags,
  analysis: Analysis | undefined,
): Promise<Pick<Order, 'target' | 'rationales' | 'analysis'>> {
  return {
    target: flags.target ?? PROFILES[flags.profile].target,
    rationales: flags.rationales !== 'none',
    ...(analysis && { analysis: await storeAnalysis(db, analysis) }),
  };
}
