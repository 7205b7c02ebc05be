import { AGGREGATORS, type Aggregator } from '../aggregator/aggregator.ts';
import type { Fit } from '../aggregator/choose.ts';
import { callsOf } from '../aggregator/design.ts';
import { predict } from '../aggregator/predict.ts';
import { confidenceVote, majorityVote, meansUp } from '../aggregator/votes.ts';
import { AGENTS, byAgent } from '../judgment/judgment.ts';
import { type Calls, estimatesOf } from './estimate.ts';
import type { Comparison, Method, MethodTable, PatternExample } from './evaluation.ts';
import { metricsOf, metricsOfCalls } from './metrics.ts';
import { whyNoFinbert, whyUnmeasurable } from './shortfalls.ts';
import type { LabelledRow } from './split.ts';

const EXAMPLES_PER_PATTERN = 2;

/** Every method that has an answer for all of these rows. */
export function methodCalls(rows: LabelledRow[], fit: Fit | null): Partial<Record<Method, Calls>> {
  const calls: Partial<Record<Method, Calls>> = {};
  if (rows.length === 0) return calls;
  if (!whyNoFinbert(rows)) calls.finbert = rows.map((row) => meansUp(row.finbertLabel ?? 'neutral'));
  for (const agent of AGENTS) calls[agent] = rows.map((row) => meansUp(row.judgments[agent].label));
  calls.majority_vote = rows.map((row) => majorityVote(row.judgments));
  calls.confidence_vote = rows.map((row) => confidenceVote(row.judgments));
  if (fit) for (const method of AGGREGATORS) calls[method] = callsOf(fit[method].aggregator, rows);
  return calls;
}

export function measureMethods(rows: LabelledRow[], fit: Fit | null): MethodTable {
  return estimatesOf(rows, methodCalls(rows, fit));
}

export function compareOn(rows: LabelledRow[], aggregator: Aggregator | null): Comparison {
  return {
    n: rows.length,
    majority_vote: metricsOf(rows, (row) => majorityVote(row.judgments)).balanced_accuracy,
    aggregator: aggregator && metricsOfCalls(rows, callsOf(aggregator, rows)).balanced_accuracy,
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
