import type { ScoredRow } from '../evaluation/scored-row.ts';
import { whyUntrainable } from '../evaluation/shortfalls.ts';
import { splitByDate } from '../evaluation/split.ts';
import { accountOf } from './account.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { accountStatements, incompleteStatement, noAggregatorStatement, warningsOf } from './statements.ts';

/** A run's closing summary, which accounts for every row. */
export function renderSummary(facts: RunFacts, rows: ScoredRow[]): string {
  const untrainable = rows.length > 0 ? whyUntrainable(splitByDate(rows)) : null;
  const account = accountOf(facts, rows);
  const lines = [
    ...accountStatements(facts, account).flatMap(({ text, details = [] }) => [
      text,
      ...details.map((detail) => `  ${detail}`),
    ]),
    ...warningsOf(rows, account),
    untrainable && noAggregatorStatement(untrainable, rows),
    facts.incomplete && incompleteStatement(facts.incomplete),
  ];
  // A line break in a file's name or a server's error must not pass for a line of ours.
  return lines.flatMap((line) => (line ? [printable(line).replaceAll('\n', ' ')] : [])).join('\n');
}
