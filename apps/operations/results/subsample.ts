import type { Study } from '../../../core/evaluation/evaluate.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { groupFindings, type Subsample } from '../../../core/evaluation/subsample.ts';
import type { Column } from '../../../core/report/columns.ts';
import { allJudgmentColumns } from '../../../core/report/own-columns.ts';
import { groupsBy, rowsWhere } from '../../../core/report/subsample.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { SubsampleSettings } from '../../runtime/settings/results.ts';

/** The rows that `--where` leaves. */
export interface Chosen<Row> {
  rows: Row[];
  /** What a study of those rows adds to its evaluation. Without one, it names only the conditions. */
  describe(study?: Study, studied?: JudgedRow[]): Subsample;
}

export function chooseRows<Row>(
  { where = [], by }: SubsampleSettings,
  columns: Column<Row>[],
  all: Row[],
): Chosen<Row> {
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
  return chooseRows(
    flags,
    isAsked ? allJudgmentColumns(first.target, undefined, first.roster, rows) : [],
    rows,
  );
}
