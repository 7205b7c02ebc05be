import { predict } from '../../../core/aggregator/predict.ts';
import { returnStart } from '../../../core/market/windows.ts';
import type { Case } from '../../../db/results/predictions.ts';
import type { Verdict } from '../../queue/jobs.ts';

/** Each live run's prediction, and then the confidence vote, which every scored disclosure has. */
export async function aggregate({ judgments, live }: Case): Promise<Verdict[]> {
  // A prediction that rests on a placeholder is no forecast.
  const isJudged = Object.values(judgments).every(({ confidenceSource }) => confidenceSource !== 'violation');
  return [
    ...live.map((wish) => ({
      ...predict(wish.model, judgments),
      version: wish.version,
      startsAt: isJudged ? returnStart(wish, wish.target) : null,
    })),
    { ...predict(null, judgments), version: null, startsAt: null },
  ];
}
