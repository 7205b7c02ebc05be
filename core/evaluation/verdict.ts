import type { AggregatorMethod } from '../aggregator/aggregator.ts';
import { callsOf } from '../aggregator/design.ts';
import { direction, methodName } from '../report/names.ts';
import { counted, figure, range } from '../report/numbers.ts';
import type { Conclusion } from '../run.ts';
import type { Interval } from './bootstrap.ts';
import { whyInconclusive } from './shortfalls.ts';
import { resultOf, type Trial } from './trial.ts';

const CHANCE = 0.5;

const CLAIMS = {
  above_chance: 'Better than chance',
  below_chance: 'Worse than chance',
  indistinguishable: 'Not distinguishable from chance',
};

/** The one test that is fixed beforehand: the aggregator chosen on the development rows, against 0.5. */
export interface Verdict {
  outcome: Conclusion;
  headline: string;
  detail: string | null;
  method: AggregatorMethod | null;
  n: number;
  balanced_accuracy: number | null;
  interval: Interval | null;
}

export function verdictOf(trial: Trial): Verdict {
  const { method, n, balanced_accuracy, interval, reason } = resultOf(trial);
  const figures = { method, n, balanced_accuracy, interval };
  const calls = new Set(trial.fit && callsOf(trial.fit.chosen, trial.split.test));
  const finding =
    calls.size === 1
      ? `said ${direction(calls.has(true))} for every test row, which is no better than guessing.`
      : `has a balanced accuracy of ${figure(balanced_accuracy)}${interval ? ` (95% interval ${range(interval)})` : ''}. Guessing gives 0.500.`;
  const detail =
    method && balanced_accuracy !== null
      ? `The ${methodName(method).toLowerCase()}, chosen on the development rows, ${finding}`
      : null;
  const obstacle = whyInconclusive(trial.split) ?? reason;
  if (obstacle || !interval)
    return { outcome: 'inconclusive', headline: `No verdict. ${obstacle}`, detail, ...figures };
  const [low, high] = interval;
  const outcome = low > CHANCE ? 'above_chance' : high < CHANCE ? 'below_chance' : 'indistinguishable';
  return { outcome, headline: `${CLAIMS[outcome]} on ${counted(n, 'test row')}.`, detail, ...figures };
}
