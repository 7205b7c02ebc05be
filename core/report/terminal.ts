import Grid from 'cli-table3';
import type { Evaluation } from '../evaluation/evaluation.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { resultTables, splitTable, type Table } from './tables.ts';

/** The split and Tables 1 to 3. A run passes its `facts`, so that the tone baseline goes by its true name. */
export function renderTables(evaluation: Evaluation, facts?: Pick<RunFacts, 'finbert'>): string {
  const { rows, reasons } = evaluation;
  const tables =
    rows.labelled > 0 ? [splitTable(evaluation), ...resultTables(evaluation, facts?.finbert)] : [];
  const blocks = [reasons.too_few_test_rows, ...tables.map(renderTable)];
  return blocks.filter((block) => block !== null).join('\n\n');
}

function renderTable({ title, head, rows, notes }: Table): string {
  const grid = new Grid({
    head,
    colAligns: head.map((_, column) => (column === 0 ? 'left' : 'right')),
    style: { head: [], border: [], compact: true },
  });
  grid.push(...rows.map((row) => row.map(printable)));
  return [title, grid.toString(), ...notes.map(printable)].join('\n');
}
