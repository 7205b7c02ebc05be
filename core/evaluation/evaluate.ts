import type { Aggregator } from '../aggregator/aggregator.ts';
import { callsOf } from '../aggregator/design.ts';
import { majorityVote } from '../aggregator/votes.ts';
import { describeFit } from './describe-fit.ts';
import { estimatesOf } from './estimate.ts';
import type { Evaluation, Period } from './evaluation.ts';
import { explore } from './explore.ts';
import { PATTERNS, patternOf, REGIMES, regimeOf } from './groups.ts';
import { compareOn, examplesOf, measureMethods } from './measure.ts';
import { countUp } from './metrics.ts';
import { panelRelease, predates } from './model-release.ts';
import type { JudgedRow } from './scored-row.ts';
import { DEFAULT_SETTINGS, type Settings } from './settings.ts';
import {
  whyInconclusive,
  whyNoDictionary,
  whyNoFinbert,
  whyNoInterval,
  whyUnmeasurable,
} from './shortfalls.ts';
import { type LabelledRow, PARTS, type Sample, samplesOf, splitByDate } from './split.ts';
import { trialOf } from './trial.ts';
import { verdictOf } from './verdict.ts';

export interface Study {
  evaluation: Evaluation;
  /** The one that was chosen on the development rows, which serves predictions. */
  aggregator: Aggregator | null;
  /** One for each row, in the rows' order. */
  samples: Sample[];
}

/** Splits the rows by date, trains on the earlier ones, and measures every method on the latest. */
export function evaluate(rows: JudgedRow[], settings: Settings = DEFAULT_SETTINGS): Study {
  const split = splitByDate(rows);
  const { train, dev, test } = split;
  const trial = trialOf(split);
  const { fit } = trial;
  const papers = fit?.aggregator.aggregator ?? null;

  const labelled = train.length + dev.length + test.length;
  const withFinbert = test.filter((row) => row.finbertLabel !== null);
  const partlyFinbert = withFinbert.length > 0 && withFinbert.length < test.length;
  const regimes = recordOf(REGIMES, (regime) => test.filter((row) => regimeOf(row.judgments) === regime));
  const methods = measureMethods(test, fit);
  const released = panelRelease(settings.model_released);
  const exploration = explore(rows, trial, settings);
  const evaluation: Evaluation = {
    verdict: {
      ...verdictOf(trial),
      model_released: released,
      predating_model: released === null ? null : test.filter((row) => predates(released, row)).length,
    },
    rows: { scored: rows.length, labelled, unlabelled: rows.length - labelled },
    split: recordOf(PARTS, (part) => split[part].length),
    periods: recordOf(PARTS, (part) => periodOf(split[part])),
    ...describeFit(trial),
    methods,
    methods_on_finbert_rows: partlyFinbert ? measureMethods(withFinbert, fit) : null,
    regimes: recordOf(REGIMES, (regime) => compareOn(regimes[regime], papers)),
    methods_by_regime: recordOf(REGIMES, (regime) =>
      estimatesOf(regimes[regime], {
        majority_vote: regimes[regime].map((row) => majorityVote(row.judgments)),
        ...(papers && { aggregator: callsOf(papers, regimes[regime]) }),
      }),
    ),
    patterns: recordOf(PATTERNS, (pattern) => {
      const members = test.filter((row) => patternOf(row.judgments) === pattern);
      return { ...compareOn(members, papers), examples: examplesOf(members, papers) };
    }),
    ...exploration,
    settings,
    reasons: {
      too_few_test_rows: whyInconclusive(split),
      no_aggregator: trial.untrainable,
      no_finbert: whyNoFinbert(test),
      no_balanced_accuracy: whyUnmeasurable(test),
      no_interval: methods.majority_vote?.interval ? null : (whyUnmeasurable(test) ?? whyNoInterval(test)),
      no_dictionary: whyNoDictionary(test),
      no_portfolio: exploration.portfolio ? null : exploration.targets.tradable.reason,
    },
  };
  return { evaluation, aggregator: fit?.chosen ?? null, samples: samplesOf(rows, split) };
}

function periodOf(rows: LabelledRow[]): Period | null {
  const [first, last] = [rows[0], rows.at(-1)];
  return first && last ? { from: first.returnDate, to: last.returnDate, up: countUp(rows) } : null;
}

function recordOf<Key extends string, Value>(
  keys: readonly Key[],
  make: (key: Key) => Value,
): Record<Key, Value> {
  return Object.fromEntries(keys.map((key) => [key, make(key)])) as Record<Key, Value>;
}
