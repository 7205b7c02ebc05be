import type { Study } from '../../../core/evaluation/evaluate.ts';
import { checkFeatures, featuresIn } from '../../../core/evaluation/extras.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { groupFindings, type Subsample } from '../../../core/evaluation/subsample.ts';
import type { Column } from '../../../core/report/columns.ts';
import { allJudgmentColumns } from '../../../core/report/own-columns.ts';
import { groupsBy, rowsWhere } from '../../../core/report/subsample.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { SubsampleSettings } from '../../runtime/settings/results.ts';
import { type ColumnFlags, readColumns } from './read-columns.ts';

/** The rows that `--where` leaves. */
export interface Chosen<Row> {
  rows: Row[];
  /** What a study of those rows adds to its evaluation. Without one, it names only the conditions. */
  describe(study?: Study, studied?: JudgedRow[]): Subsample;
}

function choose<Row>({ where = [], by }: SubsampleSettings, columns: Column<Row>[], all: Row[]): Chosen<Row> {
  const rows = rowsWhere(where, columns, all);
  const byPlace = columns.map(([name, cell]): Column<number> => [name, (at) => cell(rows[at] as Row)]);
  const groups = by === undefined ? undefined : { by, places: groupsBy(by, byPlace, [...rows.keys()]) };
  return {
    rows,
    describe: (study, studied = []) => ({
      ...(where.length > 0 && { subsample: { where, of: all.length } }),
      ...(groups &&
        study && {
          groups: { by: groups.by, results: groupFindings(studied, study.aggregator, groups.places) },
        }),
    }),
  };
}

/** Call it once the rows have all that judgments.csv shows. */
export function chooseRunRows(rows: RunRow[], flags: SubsampleSettings): Chosen<RunRow> {
  const [first] = rows;
  const isAsked = first && (flags.where || flags.by !== undefined);
  return choose(flags, isAsked ? allJudgmentColumns(first.target, undefined, first.roster, rows) : [], rows);
}

/**
 * The same for a judgments file, which `read` reads. With controls, the features are taken from the joined rows.
 */
export async function chooseFileRows<Read extends { rows: JudgedRow[] }>(
  path: string,
  flags: ColumnFlags,
  read: (features: string[]) => Promise<Read>,
): Promise<Read & Chosen<JudgedRow> & { notices: string[] }> {
  const { where, by, controls, controlsKey, controlsDate, feature: features = [] } = flags;
  if ([where, by, controls, controlsKey, controlsDate].every((flag) => flag === undefined))
    return { ...(await read(features)), describe: () => ({}), notices: [] };
  const file = await read(controls ? [] : features);
  const { columns, origins, notices } = await readColumns(path, flags);
  const judged = (at: number): JudgedRow => file.rows[at] as JudgedRow;
  if (controls && features.length > 0) {
    // The first row has every column, so that a feature which is none of them gets a suggestion.
    const named = columns.filter(([name]) => features.includes(name));
    const rows = origins.map((origin, at) => ({
      origin,
      columns: Object.fromEntries(
        (at === 0 ? columns : named).map(([name, cell]) => [name, String(cell(at) ?? '')]),
      ),
    }));
    await checkFeatures(features, rows, flags.decimal);
    for (const [at, row] of rows.entries())
      judged(at).extras = { ...judged(at).extras, ...featuresIn(row.columns, features) };
  }
  const { rows: chosen, describe } = choose(flags, columns, [...origins.keys()]);
  if (where)
    notices.push('If the results played a part in choosing these rows, the verdict is exploratory too.');
  return { ...file, rows: chosen.map(judged), describe, notices };
}
