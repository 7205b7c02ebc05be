import type { Evaluation } from '../evaluation/evaluation.ts';
import {
  differenceTable,
  intervalTable,
  placeboStatement,
  probabilityTable,
  releaseTable,
  walkForwardTable,
} from './exploratory-tables.ts';
import type { RunFacts } from './run-facts.ts';
import type { Table } from './tables.ts';
import { liveTable, noPortfolioStatement, portfolioTable, targetTable } from './trading-tables.ts';

/** A table or a sentence, or null where there is nothing to show. */
export type Block = Table | string | null;

export function uncertaintyBlocks(evaluation: Evaluation, finbert?: RunFacts['finbert']): Block[] {
  return [
    intervalTable(evaluation, finbert),
    differenceTable(evaluation, finbert),
    probabilityTable(evaluation),
    placeboStatement(evaluation),
    walkForwardTable(evaluation),
    releaseTable(evaluation, finbert),
  ];
}

/** All that follows the paper's tables, in the report's order. */
export function exploratoryBlocks(evaluation: Evaluation, finbert?: RunFacts['finbert']): Block[] {
  return [
    ...uncertaintyBlocks(evaluation, finbert),
    targetTable(evaluation),
    portfolioTable(evaluation),
    noPortfolioStatement(evaluation),
    liveTable(evaluation),
  ];
}
