import type { Database } from '../../../db/database.ts';
import { promoteAggregator } from '../../../db/results/aggregators.ts';
import { type Selection, studySelection } from '../results/select-runs.ts';
import type { RunResults } from '../results/study.ts';
import { storeFit } from './train.ts';

/** The version is null if the rows were too few to fit one. */
export type Trained = { results: RunResults; version: number | null; promoted: boolean };

/** An aggregator that was fitted to incomplete rows is stored, but never promoted. */
export async function trainSelection(
  db: Database,
  names: string[],
  options: Selection & { promote?: boolean },
): Promise<Trained> {
  const results = await studySelection(db, names, options, 'tradable');
  const version = await storeFit(db, results.runs, results);
  const promoted = version !== null && options.promote === true && !results.facts.incomplete;
  if (promoted) await promoteAggregator(db, version);
  return { results, version, promoted };
}
