import type { Target } from '../../../core/market/target.ts';
import { PROFILES, type ProfileName } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { type Analysis, storeAnalysis } from '../results/analysis.ts';
import type { RunRequest } from './open-run.ts';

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
): Promise<Pick<RunRequest, 'target' | 'rationales' | 'analysis'>> {
  return {
    target: flags.target ?? PROFILES[flags.profile].target,
    rationales: flags.rationales !== 'none',
    ...(analysis && { analysis: await storeAnalysis(db, analysis) }),
  };
}
