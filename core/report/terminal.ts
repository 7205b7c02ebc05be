import Grid from 'cli-table3';
import { entriesOf } from '../collections.ts';
import type { SetupComparison } from '../evaluation/compare.ts';
import type { ManyComparison } from '../evaluation/compare-many.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import type { ScoredRow } from '../evaluation/scored-row.ts';
import { whyUntrainable } from '../evaluation/shortfalls.ts';
import { splitByDate } from '../evaluation/split.ts';
import { accountOf } from './account.ts';
import { exploratoryBlocks } from './exploratory-blocks.ts';
import { methodName } from './names.ts';
import { count, counted, figure, range, signedFigure } from './numbers.ts';
import { printable } from './printable.ts';
import type { RunFacts } from './run-facts.ts';
import { accountStatements, incompleteStatement, noAggregatorStatement, warningsOf } from './statements.ts';
import { type Block, resultBlocks, splitTable, type Table } from './tables.ts';
import {
  choiceStatement,
  EXPLORATORY,
  setupStatement,
  subsampleStatement,
  verdictDetails,
} from './verdict-statements.ts';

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

type Subsampled = Pick<Evaluation, 'subsample'>;

export function renderComparison(comparison: (SetupComparison | ManyComparison) & Subsampled): string {
  const { verdict, rows, split, subsample } = comparison;
  const isMany = 'sides' in comparison;
  const sides = isMany
    ? comparison.sides
    : [
        { letter: 'A', ...comparison.a },
        { letter: 'B', ...comparison.b },
      ];
  const { shared, overlapping = 0 } = rows;
  const leftOut =
    overlapping > 0 ? `${count(overlapping)} left out since their window reaches into the next part, ` : '';
  const facts = [
    ...(subsample ? [subsampleStatement(subsample, sides[0]?.rows ?? 0)] : []),
    ...sides.map(
      ({ letter, name, rows: scored, method }) =>
        `${letter} is ${printable(name)}, with ${counted(scored, 'scored row')}${method ? `; it chose the ${methodName(method).toLowerCase()}` : ''}.`,
    ),
    `They share ${counted(shared, 'row')}: ${count(split.train)} for training, ${count(split.dev)} for development, ${count(split.test)} for testing, ${leftOut}and ${count(shared - split.train - split.dev - split.test - overlapping)} without a return.`,
    ...(rows.other_return > 0
      ? [
          `A's returns serve ${isMany ? 'all, though some side' : 'both, though B'} has another for ${counted(rows.other_return, 'row')}.`,
        ]
      : []),
  ];
  const table = isMany ? pairsTable(comparison) : contrastTable(comparison);
  return renderBlocks([
    verdict.headline,
    facts.join('\n'),
    split.test > 0 && table.rows.length > 0 ? table : null,
  ]);
}

function pairsTable({ sides, pairs, split }: ManyComparison): Table {
  const scoreOf = (letter: string): string =>
    figure(sides.find((side) => side.letter === letter)?.balanced_accuracy ?? null);
  return {
    title: `Balanced accuracy of the chosen aggregators on ${counted(split.test, 'test row')}`,
    head: ['Pair', 'First', 'Second', 'Difference', '95% interval'],
    rows: pairs.map(({ a, b, difference, interval }) => [
      `${b} less ${a}`,
      scoreOf(b),
      scoreOf(a),
      signedFigure(difference),
      range(interval, signedFigure),
    ]),
    notes: ['The intervals are paired, and widened so that all of them hold together 95% of the time.'],
  };
}

function contrastTable({ methods, split }: SetupComparison): Table {
  return {
    title: `Balanced accuracy on ${counted(split.test, 'test row')}`,
    head: ['Method', 'A', 'B', 'B less A', '95% interval'],
    rows: entriesOf(methods).map(([method, contrast]) => [
      method === 'chosen' ? 'Chosen aggregator' : methodName(method).replace('FinBERT', 'Tone baseline'),
      figure(contrast.a),
      figure(contrast.b),
      signedFigure(contrast.difference),
      range(contrast.interval, signedFigure),
    ]),
    notes: [EXPLORATORY],
  };
}

export function renderBlocks(blocks: Block[]): string {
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
  return lines.flatMap((line) => (line ? [printable(line).replaceAll('\n', ' ')] : [])).join('\n');
}
