import { type Aggregator, FEATURES, methodOf, thresholdOf } from '../aggregator/aggregator.ts';
import { callsOf } from '../aggregator/design.ts';
import { predict } from '../aggregator/predict.ts';
import type { Training } from '../aggregator/train.ts';
import { labelOf, majorityVote, viewsIn } from '../aggregator/votes.ts';
import { recordOf } from '../collections.ts';
import type { Agent } from '../judgment/judgment.ts';
import { agentsIn, memberOf, panelOf, unlessPapers } from '../panel/panel.ts';
import type { SettledPosition } from './backtest.ts';
import { type Calls, estimatesOf } from './estimate.ts';
import type {
  Evaluation,
  FittedAggregator,
  GroupResult,
  PatternExample,
  Period,
  ThresholdAggregator,
} from './evaluation.ts';
import { explore } from './explore.ts';
import { patternOf, patternsOf, type Regime, regimeOf, regimesOf } from './groups.ts';
import { countUp, metricsOf } from './metrics.ts';
import { panelReleaseDate, predates } from './model-release.ts';
import { agentsOfRows, type JudgedRow } from './scored-row.ts';
import { DEFAULT_SETTINGS, type Settings } from './settings.ts';
import {
  whyInconclusive,
  whyNoDictionary,
  whyNoFinbert,
  whyNoInterval,
  whyUnmeasurable,
} from './shortfalls.ts';
import {
  countLabelled,
  type LabelledRow,
  type Sample,
  SPLIT_PARTS,
  samplesOf,
  sizesOf,
  splitByDate,
} from './split.ts';
import { methodCalls, trialOf } from './trial.ts';
import { verdictOf } from './verdict.ts';

const EXAMPLES_PER_PATTERN = 2;

export interface Study {
  evaluation: Evaluation;
  /** The one that was chosen on the development rows, which serves predictions. */
  aggregator: Aggregator | null;
  /** One for each row, in the rows' order. */
  samples: Sample[];
  /** The portfolio's. */
  positions: SettledPosition[];
}

/** Splits the rows by date, trains on the earlier ones, and measures every method on the latest. */
export function evaluate(
  rows: JudgedRow[],
  settings: Settings = DEFAULT_SETTINGS,
  agents: readonly Agent[] = agentsOfRows(rows),
): Study {
  const split = splitByDate(rows);
  const { dev, test, overlapping } = split;
  const trial = trialOf(split);
  const { fit } = trial;
  const papers = fit?.aggregator.aggregator ?? null;
  const combined = fit?.combined_aggregator;

  const labelled = countLabelled(split);
  const withFinbert = test.filter((row) => row.finbertLabel !== null);
  const partlyFinbert = withFinbert.length > 0 && withFinbert.length < test.length;
  const inRegime = (regime: Regime): LabelledRow[] =>
    test.filter(({ judgments }) => regimeOf(judgments) === regime && viewsIn(judgments).length > 0);
  const regimes = recordOf(regimesOf(agents), inRegime);
  const methods = estimatesOf(test, methodCalls(test, fit));
  const released = panelReleaseDate(agents, settings.model_released, fit?.chosen.extras);
  const { positions, ...exploration } = explore(rows, trial, settings);
  const evaluation: Evaluation = {
    verdict: {
      ...verdictOf(trial),
      model_released: released,
      predating_model: released === null ? null : test.filter((row) => predates(released, row)).length,
    },
    ...unlessPapers(agents),
    rows: {
      scored: rows.length,
      labelled,
      unlabelled: rows.length - labelled,
      ...(overlapping && { overlapping: overlapping.length }),
    },
    split: sizesOf(split),
    periods: recordOf(SPLIT_PARTS, (part) => periodOf(split[part])),
    aggregator: fit && describe(fit.aggregator),
    probability_aggregator: fit && withThreshold(fit.probability_aggregator),
    ...(combined && {
      combined_aggregator: { extras: combined.aggregator.extras ?? [], ...withThreshold(combined) },
    }),
    choice: fit && {
      method: methodOf(fit.chosen),
      n: dev.length,
      balanced_accuracy: fit.devBalancedAccuracy,
    },
    methods,
    methods_on_finbert_rows: partlyFinbert ? estimatesOf(withFinbert, methodCalls(withFinbert, fit)) : null,
    regimes: recordOf(regimesOf(agents), (regime) => compareOn(regimes[regime], papers)),
    methods_by_regime: recordOf(regimesOf(agents), (regime) =>
      estimatesOf(regimes[regime], groupCalls(regimes[regime], papers)),
    ),
    patterns: recordOf(patternsOf(agents), (pattern) => {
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
  return { evaluation, aggregator: fit?.chosen ?? null, samples: samplesOf(rows, split), positions };
}

function describe<Figure extends string>({ aggregator, tuning }: Training<Figure>): FittedAggregator<Figure> {
  const { c, intercept, terms, extras = [] } = aggregator;
  const standardised = terms.filter(
    ({ feature }) => FEATURES[methodOf(aggregator)].standardised.test(feature) || extras.includes(feature),
  );
  return {
    c,
    intercept,
    coefficients: Object.fromEntries(terms.map((term) => [term.feature, term.coefficient])),
    scaler: Object.fromEntries(standardised.map(({ feature, mean, scale }) => [feature, { mean, scale }])),
    tuning,
  };
}

function withThreshold(training: Training<'log_loss'>): ThresholdAggregator {
  return { threshold: thresholdOf(training.aggregator), ...describe(training) };
}

function periodOf(rows: LabelledRow[]): Period | null {
  const [first, last] = [rows[0], rows.at(-1)];
  return first && last ? { from: first.returnDate, to: last.returnDate, up: countUp(rows) } : null;
}

/** The two methods of Tables 2 and 3. */
function groupCalls(
  rows: LabelledRow[],
  aggregator: Aggregator | null,
): { majority_vote: Calls; aggregator?: Calls } {
  const majority_vote = rows.map((row) => majorityVote(row.judgments));
  return aggregator ? { majority_vote, aggregator: callsOf(aggregator, rows) } : { majority_vote };
}

function compareOn(rows: LabelledRow[], aggregator: Aggregator | null): GroupResult {
  const calls = groupCalls(rows, aggregator);
  return {
    n: rows.length,
    majority_vote: metricsOf(rows, calls.majority_vote).balanced_accuracy,
    aggregator: calls.aggregator ? metricsOf(rows, calls.aggregator).balanced_accuracy : null,
    reason: whyUnmeasurable(rows),
  };
}

/** The latest rows, whoever got them right: examples that were picked by outcome would flatter a method. */
function examplesOf(rows: LabelledRow[], aggregator: Aggregator | null): PatternExample[] {
  return rows.slice(-EXAMPLES_PER_PATTERN).map((row) => ({
    id: row.id,
    return_date: row.returnDate,
    return: row.return,
    labels: panelOf(agentsIn(row.judgments), (agent) => labelOf(memberOf(row.judgments, agent))),
    majority_vote_correct: majorityVote(row.judgments) === row.up,
    aggregator_correct: aggregator && predict(aggregator, row.judgments).up === row.up,
  }));
}
