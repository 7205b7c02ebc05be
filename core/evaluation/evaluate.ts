import type { Aggregator } from '../aggregator/aggregator.ts';
import { STANDARDISED } from '../aggregator/features.ts';
import { type Training, trainAggregator } from '../aggregator/train.ts';
import type { Evaluation, FittedAggregator, Period } from './evaluation.ts';
import { PATTERNS, patternOf, REGIMES, regimeOf } from './groups.ts';
import { compareOn, examplesOf, measureMethods } from './measure.ts';
import { countUp } from './metrics.ts';
import type { JudgedRow } from './scored-row.ts';
import { whyInconclusive, whyNoFinbert, whyUnmeasurable, whyUntrainable } from './shortfalls.ts';
import { type LabelledRow, PARTS, type Sample, samplesOf, splitByDate } from './split.ts';

export interface Study {
  evaluation: Evaluation;
  aggregator: Aggregator | null;
  /** One for each row, in the rows' order. */
  samples: Sample[];
}

/** Splits the rows by date, trains on the earlier ones, and measures every method on the latest. */
export function evaluate(rows: JudgedRow[]): Study {
  const split = splitByDate(rows);
  const { train, dev, test } = split;
  const untrainable = whyUntrainable(split);
  const training = untrainable ? null : trainAggregator(train, dev);
  const aggregator = training?.aggregator ?? null;

  const labelled = train.length + dev.length + test.length;
  const withFinbert = test.filter((row) => row.finbertLabel !== null);
  const partlyFinbert = withFinbert.length > 0 && withFinbert.length < test.length;
  const evaluation: Evaluation = {
    rows: { scored: rows.length, labelled, unlabelled: rows.length - labelled },
    split: recordOf(PARTS, (part) => split[part].length),
    periods: recordOf(PARTS, (part) => periodOf(split[part])),
    aggregator: training && describeFit(training),
    methods: measureMethods(test, aggregator),
    methods_on_finbert_rows: partlyFinbert ? measureMethods(withFinbert, aggregator) : null,
    regimes: recordOf(REGIMES, (regime) => {
      const members = test.filter((row) => regimeOf(row.judgments) === regime);
      return compareOn(members, aggregator);
    }),
    patterns: recordOf(PATTERNS, (pattern) => {
      const members = test.filter((row) => patternOf(row.judgments) === pattern);
      return { ...compareOn(members, aggregator), examples: examplesOf(members, aggregator) };
    }),
    reasons: {
      too_few_test_rows: whyInconclusive(split),
      no_aggregator: untrainable,
      no_finbert: whyNoFinbert(test),
      no_balanced_accuracy: whyUnmeasurable(test),
    },
  };
  return { evaluation, aggregator, samples: samplesOf(rows, split) };
}

function periodOf(rows: LabelledRow[]): Period | null {
  const [first, last] = [rows[0], rows.at(-1)];
  return first && last ? { from: first.returnDate, to: last.returnDate, up: countUp(rows) } : null;
}

function describeFit({ aggregator: { c, intercept, terms }, tuning }: Training): FittedAggregator {
  const standardised = terms.filter((term) => STANDARDISED.has(term.feature));
  return {
    c,
    intercept,
    coefficients: Object.fromEntries(terms.map((term) => [term.feature, term.coefficient])),
    scaler: Object.fromEntries(standardised.map(({ feature, mean, scale }) => [feature, { mean, scale }])),
    tuning,
  };
}

function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  make: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;
}
