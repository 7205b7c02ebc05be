import { type Prediction, predict } from '../../core/aggregator/predict.ts';
import type { Panel } from '../../core/judgment/judgment.ts';

/** The prediction that stands as soon as the third agent has answered, before any aggregator is trained. */
export async function aggregate(judgments: Panel): Promise<Prediction> {
  return predict(null, judgments);
}
