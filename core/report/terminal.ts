import Grid from 'cli-table3';
import { compact } from '../collections.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import type { ScoredRow } from '../evaluation/scored-row.ts';
import { whyUntrainable } from '../evaluation/shortfalls.ts';
import { splitByDate } from '../evaluation/split.ts';
import { accountOf } from './account.ts';
import { exploratoryBlocks } from './exploratory-blocks.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { accountStatements, incompleteStatement, noAggregatorStatement, warningsOf } from './statements.ts';
import { type ReportBlock, resultBlocks, splitTable, type Table } from './tables.ts';
import { choiceStatement, EXPLORATORY, setupStatement, verdictDetails } from './verdict-statements.ts';

/** The verdict and what bears on it. A run passes its `facts`, which say what was tested. */
export function renderVerdict(evaluation: Evaluation, facts?: RunFacts): string {
  const setup = facts ? [printable(setupStatement(facts))] : [];
  return [evaluation.verdict.headline, ...verdictDetails(evaluation), ...setup].join('\n');
}

/** The split and Tables 1 to 3. A run passes its `facts`, so that the tone baseline goes by its true name. */
export function renderTables(evaluation: Evaluation, facts?: RunFacts): string {
  return renderBlocks([
    evaluation.rows.labelled > 0 ? splitTable(evaluation) : null,
    ...resultBlocks(evaluation, facts?.finbert),
    choiceStatement(evaluation),
  ]);
}

/** The rest of what a report shows, for a command that writes none. */
export function renderExploration(evaluation: Evaluation): string {
  return renderBlocks([EXPLORATORY, ...exploratoryBlocks(evaluation)]);
}

export function renderBlocks(blocks: ReportBlock[]): string {
  return blocks
    .filter((block) => block !== null)
    .map((block) => (typeof block === 'string' ? block : renderTable(block)))
    .join('\n\n');
}

export function renderTable({ title, head, rows, notes }: Table): string {
  const grid = new Grid({
    head,
    colAligns: head.map((_, column) => (column === 0 ? 'left' : 'right')),
    style: { head: [], border: [], compact: true },
  });
  grid.push(...rows.map((row) => row.map(printable)));
  return [title, grid.toString(), ...notes.map(printable)].join('\n');
}

/** A run's closing summary, which accounts for every row. Unless it is `whole`, it leaves out what went as planned. */
export function renderSummary(facts: RunFacts, rows: ScoredRow[], whole = true): string {
  const untrainable = rows.length > 0 ? whyUntrainable(splitByDate(rows)) : null;
  const account = accountOf(facts, rows);
  const lines = [
    ...accountStatements(facts, account, whole).flatMap(({ text, details = [] }) => [
      text,
      ...details.map((detail) => `  ${detail}`),
    ]),
    ...warningsOf(facts, rows, account),
    untrainable && noAggregatorStatement(untrainable, rows),
    facts.incomplete && incompleteStatement(facts.incomplete),
  ];
  // A line break in a file's name or a server's error must not pass for a line of ours.
  return compact(lines)
    .map((line) => printable(line).replaceAll('\n', ' '))
    .join('\n');
}
