import type { Feature } from '../aggregator/features.ts';
import type { Scaler } from '../aggregator/scaler.ts';
import type { Training } from '../aggregator/train.ts';
import { AGENTS, type Label, type Panel } from '../judgment/judgment.ts';
import type { Pattern, Regime } from './groups.ts';
import type { Metrics } from './metrics.ts';
import type { Part } from './split.ts';

export const METHODS = ['finbert', ...AGENTS, 'majority_vote', 'confidence_vote', 'aggregator'] as const;
export type Method = (typeof METHODS)[number];

/** Every method in it was measured on the same rows. */
export type MethodTable = Partial<Record<Method, Metrics>>;

/** The balanced accuracy of two methods on a group of test rows. */
export interface Comparison {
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
  labels: Panel<Label>;
  majority_vote_correct: boolean;
  aggregator_correct: boolean | null;
}

export interface Period {
  from: string;
  to: string;
  /** How many of the part's returns are above 0. */
  up: number;
}

export interface FittedAggregator {
  c: number;
  intercept: number;
  coefficients: Partial<Record<Feature, number>>;
  scaler: Partial<Record<Feature, Scaler>>;
  tuning: Training['tuning'];
}

/** Users read this as JSON, hence the keys' spelling. Every figure of performance is from the test rows. */
export interface Evaluation {
  rows: { scored: number; labelled: number; unlabelled: number };
  split: Record<Part, number>;
  periods: Record<Part, Period | null>;
  aggregator: FittedAggregator | null;
  /** Table 1. */
  methods: MethodTable;
  /** Table 1 again, on the test rows that have a FinBERT label, when only some do. */
  methods_on_finbert_rows: MethodTable | null;
  /** Table 2. */
  regimes: Record<Regime, Comparison>;
  /** Table 3. */
  patterns: Record<Pattern, Comparison & { examples: PatternExample[] }>;
  /** A sentence for each thing that is missing, and null for each that is not. */
  reasons: Record<
    'too_few_test_rows' | 'no_aggregator' | 'no_finbert' | 'no_balanced_accuracy',
    string | null
  >;
}
