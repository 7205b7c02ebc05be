import { compact, entriesOf } from '../collections.ts';
import {
  type Comparison,
  letterOf,
  type ManyComparison,
  type SetupComparison,
} from '../evaluation/compare.ts';
import { methodName } from './names.ts';
import { count, counted, figure, range, signedFigure } from './numbers.ts';
import { printable } from './printable.ts';
import type { Table } from './tables.ts';
import { renderBlocks } from './terminal.ts';
import { EXPLORATORY, subsampleStatement } from './verdict-statements.ts';

export function renderComparison(comparison: Comparison): string {
  const { verdict, rows, split, subsample } = comparison;
  const isMany = 'sides' in comparison;
  const sides = isMany ? comparison.sides : [comparison.a, comparison.b];
  const { shared, overlapping = 0 } = rows;
  const leftOut =
    overlapping > 0 ? `${count(overlapping)} left out since their window reaches into the next part, ` : '';
  const facts = compact([
    subsample && subsampleStatement(subsample, sides[0]?.rows ?? 0),
    ...sides.map(
      ({ name, rows: scored, method }, at) =>
        `${letterOf(at)} is ${printable(name)}, with ${counted(scored, 'scored row')}${method ? `; it chose the ${methodName(method).toLowerCase()}` : ''}.`,
    ),
    `They share ${counted(shared, 'row')}: ${count(split.train)} for training, ${count(split.dev)} for development, ${count(split.test)} for testing, ${leftOut}and ${count(shared - split.train - split.dev - split.test - overlapping)} without a return.`,
    rows.other_return > 0 &&
      `A's returns serve ${isMany ? 'all, though some side' : 'both, though B'} has another for ${counted(rows.other_return, 'row')}.`,
  ]);
  const table = isMany ? pairsTable(comparison) : contrastTable(comparison);
  const hasTable = split.test > 0 && table.rows.length > 0;
  return renderBlocks([verdict.headline, facts.join('\n'), hasTable ? table : null]);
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
