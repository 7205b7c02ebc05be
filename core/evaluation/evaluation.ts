import type { AggregatorMethod } from '../aggregator/aggregator.ts';
import type { Scaler } from '../aggregator/scaler.ts';
import type { Training } from '../aggregator/train.ts';
import type { Agent, Label, Panel } from '../judgment/judgment.ts';
import type { Backtest } from './backtest.ts';
import type { Difference, MethodEstimate, Placebo } from './estimate.ts';
import type { Pattern, Regime } from './groups.ts';
import type { ModelReleaseResult } from './model-release.ts';
import type { ProbabilityScores } from './probabilities.ts';
import type { Settings } from './settings.ts';
import type { SplitPart } from './split.ts';
import type { Subsample } from './subsample.ts';
import type { LiveResult, TargetForm, TargetResult } from './targets.ts';
import type { Baseline, Method, PeriodResult } from './trial.ts';
import type { Verdict } from './verdict.ts';

/** Every method in it was measured on the same rows, less any on which it has no view. */
export type MethodTable = Partial<Record<Method, MethodEstimate>>;

/** The balanced accuracy of two methods on a group of test rows. */
export interface GroupResult {
  n: number;
  majority_vote: number | null;
  aggregator: number | null;
  /** Why these rows give no balanced accuracy. */
  reason: string | null;
}

export interface PatternExample {
  id: string;
  return_date: string;
  return: number;
  /** Null for a voter without a view. */
  labels: Panel<Label | null>;
  majority_vote_correct: boolean;
  aggregator_correct: boolean | null;
}

export interface Period {
  from: string;
  to: string;
  /** How many of the part's returns are above 0. */
  up: number;
}

export interface FittedAggregator<Figure extends string> {
  c: number;
  intercept: number;
  coefficients: Record<string, number>;
  scaler: Record<string, Scaler>;
  tuning: Training<Figure>['tuning'];
}

export type ThresholdAggregator = FittedAggregator<'log_loss'> & { threshold: number };

/** Many comparisons, none fixed beforehand: some will look good by luck. */
export interface Exploration {
  baselines: Partial<Record<Baseline, MethodEstimate>>;
  differences: ({ method: Method; against: Method | Baseline } & Difference)[];
  probabilities: Partial<Record<AggregatorMethod, ProbabilityScores>>;
  placebo: Placebo | null;
  walk_forward: PeriodResult[];
  targets: Record<TargetForm, TargetResult>;
  portfolio: Backtest | null;
  live: LiveResult[];
  model_release: ModelReleaseResult[];
}

/** Users read this as JSON, hence the keys' spelling. No figure of performance is from a row that was fitted. */
export interface Evaluation extends Exploration, Subsample {
  /** With the newest agent's release date, and the test rows up to it. Both are null where it is unknown. */
  verdict: Verdict & { model_released: string | null; predating_model: number | null };
  /** In order. Absent for the paper's three. */
  agents?: Agent[];
  /** `overlapping`: where the target is a window, the labelled rows whose window reaches into the next part. */
  rows: { scored: number; labelled: number; unlabelled: number; overlapping?: number };
  split: Record<SplitPart, number>;
  periods: Record<SplitPart, Period | null>;
  aggregator: FittedAggregator<'balanced_accuracy'> | null;
  probability_aggregator: ThresholdAggregator | null;
  /** Absent unless some extra varies in the training rows. */
  combined_aggregator?: ThresholdAggregator & { extras: string[] };
  /** Which one serves, and how each did on the `n` development rows. */
  choice: {
    method: AggregatorMethod;
    n: number;
    balanced_accuracy: Partial<Record<AggregatorMethod, number>>;
  } | null;
  /** Table 1, and the aggregators that the paper lacks. */
  methods: MethodTable;
  /** Table 1 again, on the test rows that have a FinBERT label, when only some do. */
  methods_on_finbert_rows: MethodTable | null;
  /** Table 2. It and Table 3 have only the groups that the panel can form. */
  regimes: Partial<Record<Regime, GroupResult>>;
  /** Table 2 with its intervals. */
  methods_by_regime: Partial<Record<Regime, MethodTable>>;
  /** Table 3. */
  patterns: Partial<Record<Pattern, GroupResult & { examples: PatternExample[] }>>;
  settings: Settings;
  /** A sentence for each thing that is missing, and null for each that is not. */
  reasons: Record<
    | 'too_few_test_rows'
    | 'no_aggregator'
    | 'no_finbert'
    | 'no_balanced_accuracy'
    | 'no_interval'
    | 'no_dictionary'
    | 'no_portfolio',
    string | null
  >;
}
