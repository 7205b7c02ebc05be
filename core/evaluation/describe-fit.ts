import { isStandardised, methodOf, thresholdOf } from '../aggregator/aggregator.ts';
import type { Fit } from '../aggregator/choose.ts';
import type { Training } from '../aggregator/train.ts';
import type { Evaluation, FittedAggregator } from './evaluation.ts';
import type { Trial } from './trial.ts';

export function describeFit({
  split,
  fit,
}: Trial): Pick<Evaluation, 'aggregator' | 'probability_aggregator' | 'choice'> {
  return {
    aggregator: fit && describe(fit.aggregator),
    probability_aggregator: fit && withThreshold(fit),
    choice: fit && {
      method: methodOf(fit.chosen),
      n: split.dev.length,
      balanced_accuracy: fit.devBalancedAccuracy,
    },
  };
}

function withThreshold({ probability_aggregator: training }: Fit): Evaluation['probability_aggregator'] {
  return { threshold: thresholdOf(training.aggregator), ...describe(training) };
}

function describe<Figure extends string>({ aggregator, tuning }: Training<Figure>): FittedAggregator<Figure> {
  const { c, intercept, terms } = aggregator;
  const standardised = terms.filter((term) => isStandardised(term.feature));
  return {
    c,
    intercept,
    coefficients: Object.fromEntries(terms.map((term) => [term.feature, term.coefficient])),
    scaler: Object.fromEntries(standardised.map(({ feature, mean, scale }) => [feature, { mean, scale }])),
    tuning,
  };
}
