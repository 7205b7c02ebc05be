import { compact } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { FITTED_SCORE } from '../../../core/evaluation/drift.ts';
import { windowOfColumn } from '../../../core/market/event-windows.ts';
import { rosterOf } from '../../../core/panel/roster.ts';
import { type Formula, parseFormula } from '../../../core/regression/formula.ts';
import { daysSpanned, observationsOf } from '../../../core/regression/observations.ts';
import { regress } from '../../../core/regression/regress.ts';
import { type Column, forecastOf, forecastsOf } from '../../../core/report/columns.ts';
import { allJudgmentColumns } from '../../../core/report/own-columns.ts';
import { printable } from '../../../core/report/printable.ts';
import type { GroupModel } from '../../../core/report/regression-table.ts';
import { groupsBy, rowsWhere } from '../../../core/report/subsample.ts';
import { modelStatement } from '../../../core/report/window-statements.ts';
import type { Database } from '../../../db/database.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import type { RegressionSettings } from '../../runtime/settings/regressions.ts';
import { readColumns } from './read-columns.ts';
import type { Selection } from './select-runs.ts';

export type RegressOptions = RegressionSettings & Selection & TableSettings;

/** Users read this as JSON. The models are in the order of the formulas, and within each in that of the groups. */
export interface Regressions {
  models: GroupModel[];
  notices: string[];
}

type InRecord = <T>(work: (db: Database) => Promise<T>) => Promise<T>;

const FITTED_NOTICE = "The aggregator's probability is fitted, so only its test and live rows have one here.";

/** What the formulas can name, and what a reader should know of it. */
interface Source<Row> {
  columns: Column<Row>[];
  rows: Row[];
  notices: string[];
}

/** No model is called. */
export async function runRegressions(
  texts: string[],
  options: RegressOptions,
  inRecord: InRecord,
): Promise<Regressions> {
  const formulas = texts.map(parseFormula);
  if (options.judgments === undefined)
    return fitEach(formulas, await inRecord((db) => storedSource(db, formulas, options)), options);
  const numbers = numbersIn(formulas);
  const labels = ['target', ...formulas.flatMap(({ effects }) => effects)];
  const { columns, origins, notices } = await readColumns(options.judgments, options, { numbers, labels });
  if (numbers.includes(FITTED_SCORE) && !columns.some(([name]) => name === FITTED_SCORE))
    throw new InputError(
      "the file has no probability; to use the aggregator's, name its run with --run in place of --judgments.",
    );
  return fitEach(formulas, { columns, rows: [...origins.keys()], notices }, options);
}

function numbersIn(formulas: Formula[]): string[] {
  return formulas.flatMap(({ outcome, terms }) => [outcome, ...terms]);
}

/** A formula that cannot be fitted is refused, unless some other group can fit it. */
function fitEach<Row>(formulas: Formula[], source: Source<Row>, options: RegressOptions): Regressions {
  const [{ columns, notices }, { where = [], by, overlap }] = [source, options];
  const rows = rowsWhere(where, columns, source.rows);
  const groups = by === undefined ? [{ name: null, rows }] : groupsBy(by, columns, rows);
  const observed = groups.map((group) => ({ group: group.name, data: observationsOf(columns, group.rows) }));
  const [, targetOf] = columns.find(([name]) => name === 'target') ?? [];
  const models = formulas.flatMap((formula) => {
    const returns = formula.outcome === 'return' && targetOf ? rows.map(targetOf) : [formula.outcome];
    const days = overlap ?? Math.max(...[...new Set(returns)].map(String).map(daysSpanned));
    const fitted = observed.map(({ group, data }) => ({ group, ...regress(formula, data, days) }));
    if (fitted.every(({ problem }) => problem)) throw refusalOf(fitted[0] as GroupModel);
    return fitted;
  });
  const chosen = where.length > 0 && `Only the rows where ${where.join(' and ')}.`;
  return { models, notices: compact([chosen, ...notices]) };
}

function refusalOf({ formula, problem, missing, n, left_out }: GroupModel): InputError {
  const lacking = Object.keys(missing).filter((name) => missing[name] === left_out);
  const cause = n === 0 && lacking.length > 0 ? `no row has a value for ${lacking.join(' or ')}` : problem;
  return new InputError(printable(`'${formula}' cannot be fitted: ${cause}.`));
}

/** The rows are chosen afterwards, so that the aggregator and its test rows stay those of the run. */
async function storedSource(
  db: Database,
  formulas: Formula[],
  options: RegressOptions,
): Promise<Source<RunRow>> {
  const { readSelection, requireRows } = await import('./select-runs.ts');
  const { fitStudy } = await import('./study.ts');
  const { where = [], by, ...whole } = options;
  const input = await readSelection(db, options.run ?? [], whole);
  const { rows, facts } = input;
  requireRows(rows);
  // The evaluation is most of a study's time, and only this column comes from it.
  const needsFit = [...formulas.map(({ text }) => text), ...where, by].join().includes(FITTED_SCORE);
  const forecast = needsFit ? forecastsOf((await fitStudy(db, input)).study, rows) : null;
  const probability = (row: RunRow): number | null => {
    const { aggregator = null, sample } = forecast?.(row) ?? {};
    return sample === 'test' || sample === 'live' ? forecastOf(aggregator, row).probability : null;
  };
  const columns = allJudgmentColumns(facts.target, input.settings, rosterOf(facts.setup), rows);
  const names = numbersIn(formulas);
  const hasReturn = names.includes('return');
  const hasWindow = compact([...names, hasReturn && facts.target]).some(windowOfColumn);
  return {
    columns: [...columns, [FITTED_SCORE, probability]],
    rows,
    notices: compact([
      names.includes(FITTED_SCORE) && FITTED_NOTICE,
      facts.incomplete && `The run is incomplete: ${facts.incomplete}`,
      // The columns' names do not tell these, and two tables that differ in them would look alike.
      hasReturn && `The column return holds the ${facts.target} return.`,
      hasWindow && facts.windows && modelStatement(facts.windows),
      ...facts.notices,
    ]),
  };
}
