import type { Evaluation } from '../evaluation/evaluation.ts';
import { allEstimates, estimateCells } from './exploratory-blocks.ts';
import { counted } from './numbers.ts';
import type { Finbert } from './run-facts.ts';
import { type Block, isMeasured, withoutBlanks } from './tables.ts';

const SIMPLER_METHODS = ['majority_vote', 'confidence_vote', 'finbert', 'dictionary'];

/** The one table that stands beside the verdict: the chosen aggregator, and the simpler methods that it should beat. */
export function leadTable(evaluation: Evaluation, finbert?: Finbert): Block {
  if (!isMeasured(evaluation)) return null;
  const estimates = [evaluation.choice?.method, ...SIMPLER_METHODS].flatMap((wanted) =>
    allEstimates(evaluation).filter(([method]) => method === wanted),
  );
  return withoutBlanks({
    title: `The main methods on ${counted(evaluation.split.test, 'test row')}`,
    ...estimateCells(estimates, evaluation, finbert),
    notes: [
      'Balanced accuracy averages the shares of rises and of falls that were called right. Test rows are the latest ones, which training never saw.',
    ],
  });
}
