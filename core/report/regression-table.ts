import { compact, groupBy } from '../collections.ts';
import type { Coefficient, RegressionModel } from '../regression/regress.ts';
import { count, counted, figure } from './numbers.ts';
import type { Table } from './tables.ts';

const STARS = [0.1, 0.05, 0.01];

const METHOD_NOTE = 'Standard errors, clustered by ticker and by return date, are in parentheses.';
const OVERLAP_NOTE =
  'Those in brackets also allow for windows that overlap in time. The stars rest on the one in brackets, where there is one.';
const STARS_NOTE = 'Stars: * p < 0.10, ** p < 0.05, *** p < 0.01.';

export type GroupModel = RegressionModel & { group: string | null };

/** A column for each model, as papers print them. */
export function regressionTable(models: GroupModel[], by: string | undefined, notices: string[]): Table {
  const row = (name: string, cell: (model: GroupModel) => string): string[] => [name, ...models.map(cell)];
  const namesIn = (names: (model: RegressionModel) => string[]): string[] => [
    ...new Set(models.flatMap(names)),
  ];
  const isFilled = (cells: string[]): boolean => cells.slice(1).some(Boolean);
  const terms = namesIn(({ coefficients }) => Object.keys(coefficients)).sort(
    (a, b) => Number(a === 'intercept') - Number(b === 'intercept'),
  );
  const termRows = terms.flatMap((term) => {
    const cells = (name: string, cell: (coefficient: Coefficient) => string): string[] =>
      row(name, ({ coefficients }) =>
        Object.hasOwn(coefficients, term) ? cell(coefficients[term] as Coefficient) : '',
      );
    return [
      cells(term, ({ estimate, p }) => digits(estimate) + starsOf(p)),
      cells('', ({ standard_error: error, p }) =>
        error === null ? '(n/a)' : `(${digits(error)}${p === null ? ', untested' : ''})`,
      ),
      cells('', ({ overlap_standard_error: error }) => (error === null ? '' : `[${digits(error)}]`)),
    ];
  });
  const rows = [
    row('Outcome', ({ outcome }) => outcome),
    row(by ?? '', ({ group }) => group ?? ''),
    ...termRows,
    ...namesIn((model) => model.fixed_effects).map((effect) =>
      row(`Fixed effects: ${effect}`, (model) => (model.fixed_effects.includes(effect) ? 'yes' : 'no')),
    ),
    row('Rows', ({ n }) => count(n)),
    row('Tickers', ({ clusters }) => count(clusters.ticker)),
    row('Dates', ({ clusters }) => count(clusters.return_date)),
    row('R²', ({ problem, r_squared }) => (problem ? '' : figure(r_squared))),
    row('R² within', ({ within_r_squared: within }) => (within === null ? '' : figure(within))),
  ];
  const overlaps = termRows.some((cells) => cells.slice(1).some((cell) => cell.startsWith('[')));
  const method = compact([METHOD_NOTE, overlaps && OVERLAP_NOTE, STARS_NOTE]);
  return {
    title: 'Least-squares regressions',
    head: ['', ...models.map((_, at) => `(${at + 1})`)],
    rows: rows.filter(isFilled),
    notes: [method.join(' '), ...notesOf(models), ...notices],
  };
}

function starsOf(p: number | null): string {
  return '*'.repeat(STARS.filter((level) => p !== null && p < level).length);
}

/** Three that count, whatever the unit. */
function digits(value: number): string {
  return Math.abs(value) >= 1000 ? count(Math.round(value)) : value.toPrecision(3);
}

/** Each note once, after the columns that it holds for. */
function notesOf(models: RegressionModel[]): string[] {
  const all = models.flatMap(({ problem, left_out, missing, notes }, at) => {
    const lacking = Object.entries(missing).map(([name, rows]) => `${name} in ${count(rows)}`);
    return compact([
      problem && `Not fitted: ${problem}.`,
      left_out > 0 && `Left out for want of a value: ${counted(left_out, 'row')} (${lacking.join(', ')}).`,
      ...notes,
    ]).map((note) => ({ note, column: `(${at + 1})` }));
  });
  return [...groupBy(all, ({ note }) => note)].map(
    ([note, sharing]) => `${sharing.map(({ column }) => column).join(' ')} ${note}`,
  );
}
