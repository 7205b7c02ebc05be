import type { Aggregator } from '../aggregator/aggregator.ts';
import { predict } from '../aggregator/predict.ts';
import { confidenceVote, majorityVote, meansUp } from '../aggregator/votes.ts';
import { byAgent } from '../judgment/judgment.ts';
import {
  type Comparison,
  METHODS,
  type Method,
  type MethodTable,
  type PatternExample,
} from './evaluation.ts';
import { metricsOf } from './metrics.ts';
import { whyNoFinbert, whyUnmeasurable } from './shortfalls.ts';
import type { LabelledRow } from './split.ts';

const EXAMPLES_PER_PATTERN = 2;

type SaysUp = (row: LabelledRow) => boolean;

/** Every method that has an answer for all of these rows. */
export function measureMethods(rows: LabelledRow[], aggregator: Aggregator | null): MethodTable {
  if (rows.length === 0) return {};
  const rules: Record<Method, SaysUp | null> = {
    finbert: whyNoFinbert(rows) ? null : ({ finbertLabel }) => finbertLabel !== null && meansUp(finbertLabel),
    ...byAgent(
      (agent): SaysUp =>
        (row) =>
          meansUp(row.judgments[agent].label),
    ),
    majority_vote: (row) => majorityVote(row.judgments),
    confidence_vote: (row) => confidenceVote(row.judgments),
    aggregator: aggregator && ((row) => predict(aggregator, row.judgments).up),
  };
  const table: MethodTable = {};
  for (const method of METHODS) {
    const saysUp = rules[method];
    if (saysUp) table[method] = metricsOf(rows, saysUp);
  }
  return table;
}

export function compareOn(rows: LabelledRow[], aggregator: Aggregator | null): Comparison {
  const methods = measureMethods(rows, aggregator);
  return {
    n: rows.length,
    majority_vote: methods.majority_vote?.balanced_accuracy ?? null,
    aggregator: methods.aggregator?.balanced_accuracy ?? null,
    reason: whyUnmeasurable(rows),
  };
}

/** The latest rows, whoever got them right: examples that were picked by outcome would flatter a method. */
export function examplesOf(rows: LabelledRow[], aggregator: Aggregator | null): PatternExample[] {
  return rows.slice(-EXAMPLES_PER_PATTERN).map((row) => ({
    id: row.id,
    return_date: row.returnDate,
    return: row.return,
    labels: byAgent((agent) => row.judgments[agent].label),
    majority_vote_correct: majorityVote(row.judgments) === row.up,
    aggregator_correct: aggregator && predict(aggregator, row.judgments).up === row.up,
  }));
}
