import type { Study } from '../../../core/evaluation/evaluate.ts';
import { checkFeatures, featuresIn } from '../../../core/evaluation/extras.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import { groupFindings, type Subsample } from '../../../core/evaluation/subsample.ts';
import { type Column, judgmentColumns, windowColumns } from '../../../core/report/columns.ts';
import { ownColumns } from '../../../core/report/own-columns.ts';
import { groupsBy, rowsWhere } from '../../../core/report/subsample.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import type { ControlsSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { readFileCells } from './file-cells.ts';

/** The rows that `--where` leaves. */
export interface Chosen<Row> {
  rows: Row[];
  /** What a study of those rows adds to its evaluation. Without one, it names only the conditions. */
  describe(study?: Study, studied?: JudgedRow[]): Subsample;
}

function choose<Row>({ where = [], by }: SubsampleSettings, columns: Column<Row>[], all: Row[]): Chosen<Row> {
  const rows = rowsWhere(where, columns, all);
  const byPlace = columns.map(([name, cell]): Column<number> => [name, (at) => cell(rows[at] as Row, at)]);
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
  const columns: Column<RunRow>[] =
    first && (flags.where || flags.by !== undefined)
      ? [
          ...judgmentColumns(first.target, undefined, first.roster),
          ...windowColumns(rows),
          ...ownColumns(rows, first.roster),
        ]
      : [];
  return choose(flags, columns, rows);
}

/**
 * The same for a judgments file, which `read` reads. With controls, the features are taken from the joined rows.
 */
export async function chooseFileRows<Read extends { rows: JudgedRow[] }>(
  path: string,
  flags: SubsampleSettings & ControlsSettings & TableSettings & { feature?: string[] | undefined },
  read: (features: string[]) => Promise<Read>,
): Promise<Read & Chosen<JudgedRow> & { notices: string[] }> {
  const { where, by, controls, controlsKey, controlsDate, feature: features = [] } = flags;
  if ([where, by, controls, controlsKey, controlsDate].every((flag) => flag === undefined))
    return { ...(await read(features)), describe: () => ({}), notices: [] };
  const file = await read(controls ? [] : features);
  const { columns, rows, notices } = await readFileCells(path, flags);
  const judged = ({ position }: { position: number }): JudgedRow => file.rows[position] as JudgedRow;
  if (controls && features.length > 0) {
    await checkFeatures(features, rows, flags.decimal);
    for (const row of rows)
      judged(row).extras = { ...judged(row).extras, ...featuresIn(row.columns, features) };
  }
  const { rows: chosen, describe } = choose(flags, columns, rows);
  if (where)
    notices.push('If the results played a part in choosing these rows, the verdict is exploratory too.');
  return { ...file, rows: chosen.map(judged), describe, notices };
}
