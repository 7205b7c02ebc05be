import { InputError } from '../../../core/errors.ts';
import { windowOfColumn } from '../../../core/market/event-windows.ts';
import { type Formula, parseFormula } from '../../../core/regression/formula.ts';
import { daysSpanned, observationsOf, withPeriods } from '../../../core/regression/observations.ts';
import { regress } from '../../../core/regression/regress.ts';
import type { Column } from '../../../core/report/columns.ts';
import { printable } from '../../../core/report/printable.ts';
import type { GroupModel } from '../../../core/report/regression-table.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { groupsBy, rowsWhere } from '../../../core/report/subsample.ts';
import { modelStatement } from '../../../core/report/window-statements.ts';
import type { Database } from '../../../db/database.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import type { RegressionSettings } from '../../runtime/settings/regressions.ts';
import { type Columns, readColumns } from './read-columns.ts';
import type { Selection } from './select-runs.ts';

export type RegressOptions = RegressionSettings & Selection & TableSettings;

/** Users read this as JSON. The models are in the order of the formulas, and within each in that of the groups. */
export interface Regressions {
  models: GroupModel[];
  notices: string[];
}

type InRecord = <T>(work: (db: Database) => Promise<T>) => Promise<T>;

const OUT_OF_SAMPLE = ['test', 'live'];
const FITTED_NOTICE = "The aggregator's probability is fitted, so only its test and live rows have one here.";

/** No model is called. A formula that cannot be fitted is refused, unless some other group can fit it. */
export async function runRegressions(
  texts: string[],
  options: RegressOptions,
  inRecord: InRecord,
): Promise<Regressions> {
  const formulas = texts.map(parseFormula);
  const { judgments, where = [], by } = options;
  const { size, notices, ...source } =
    judgments === undefined
      ? await inRecord((db) => storedColumns(db, formulas, options))
      : await readColumns(judgments, options, {
          numbers: namesIn(formulas),
          labels: ['target', ...formulas.flatMap(({ effects }) => effects)],
        });
  const columns = withPeriods(source.columns);
  if (namesIn(formulas).includes('probability') && !columns.some(([name]) => name === 'probability'))
    throw new InputError(
      "the file has no probability; to use the aggregator's, name its run with --run in place of --judgments.",
    );
  const rows = rowsWhere(where, columns, [...Array(size).keys()]);
  const groups = by === undefined ? [{ name: null, rows }] : groupsBy(by, columns, rows);
  const data = observationsOf(columns, size, rows);
  const [, targetOf] = columns.find(([name]) => name === 'target') ?? [];
  const daysOf = (outcome: string): number => {
    const names =
      outcome === 'return' && targetOf ? rows.map((row) => String(targetOf(row, row))) : [outcome];
    return options.overlap ?? Math.max(...[...new Set(names)].map(daysSpanned));
  };
  const models = formulas.flatMap((formula) => {
    const days = daysOf(formula.outcome);
    const fitted = groups.map((group) => ({
      group: group.name,
      ...regress(formula, data, group.rows, days),
    }));
    if (fitted.every(({ problem }) => problem)) throw refusalOf(fitted[0] as GroupModel);
    return fitted;
  });
  return {
    models,
    notices: [...(where.length > 0 ? [`Only the rows where ${where.join(' and ')}.`] : []), ...notices],
  };
}

function refusalOf({ formula, problem, missing, n, left_out }: GroupModel): InputError {
  const lacking = Object.keys(missing).filter((name) => missing[name] === left_out);
  const cause = n === 0 && lacking.length > 0 ? `no row has a value for ${lacking.join(' or ')}` : problem;
  return new InputError(printable(`'${formula}' cannot be fitted: ${cause}.`));
}

/** The columns' names do not tell these, and two tables that differ in them would look alike. */
function returnNotices(names: string[], { target, windows }: RunFacts): string[] {
  const hasReturn = names.includes('return');
  const hasWindow = [...names, ...(hasReturn ? [target] : [])].some(windowOfColumn);
  return [
    ...(hasReturn ? [`The column return holds the ${target} return.`] : []),
    ...(hasWindow && windows ? [modelStatement(windows)] : []),
  ];
}

function namesIn(formulas: Formula[]): string[] {
  return formulas.flatMap(({ outcome, terms }) => [outcome, ...terms]);
}

async function storedColumns(db: Database, formulas: Formula[], options: RegressOptions): Promise<Columns> {
  const { studySelection } = await import('./select-runs.ts');
  const { tableFiles } = await import('./write-results.ts');
  // The rows are chosen afterwards, so that the aggregator and its test rows stay those of the run.
  const results = await studySelection(db, options.run ?? [], {
    ...options,
    where: undefined,
    by: undefined,
  });
  const { rows, facts } = results;
  if (rows.length === 0)
    throw new InputError('these runs and dates have no scored disclosure; see `tribunal status`.');
  const tables = tableFiles(results, 'csv', (columns, all) =>
    columns.map(([name, cell]): Column<number> => [name, (at) => cell(all[at] as (typeof all)[number], at)]),
  );
  const predicted = new Map([...(tables['predictions.csv'] ?? [])].map(([name, cell]) => [name, cell]));
  const probability: Column<number> = [
    'probability',
    (at) =>
      OUT_OF_SAMPLE.includes(String(predicted.get('sample')?.(at, at)))
        ? (predicted.get('probability')?.(at, at) ?? null)
        : null,
  ];
  return {
    columns: [...(tables['judgments.csv'] ?? []), probability],
    size: rows.length,
    notices: [
      ...(namesIn(formulas).includes('probability') ? [FITTED_NOTICE] : []),
      ...(facts.incomplete ? [`The run is incomplete: ${facts.incomplete}`] : []),
      ...returnNotices(namesIn(formulas), facts),
      ...facts.notices,
    ],
  };
}
