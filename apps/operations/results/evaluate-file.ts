import { evaluate } from '../../../core/evaluation/evaluate.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import { settingsFrom } from '../../../core/evaluation/settings.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { TableSettings } from '../../../workers/tables/table-settings.ts';
import { type AnalysisOptions, settingsIn } from './analysis.ts';
import { readJudgments } from './read-judgments.ts';

/** Trains and evaluates from a judgments file. `remarks` say what a reader should know of its rows. */
export async function evaluateFile(
  path: string,
  options: TableSettings & AnalysisOptions,
): Promise<{ evaluation: Evaluation; remarks: string[] }> {
  const { rows, settings } = await readJudgments(path, options, [], options.feature);
  const { evaluation } = evaluate(rows, settingsFrom(settingsIn(options), settings));
  const { scored, unlabelled } = evaluation.rows;
  const repeats = scored - new Set(rows.map((row) => row.id)).size;
  const { no_aggregator: untrainable } = evaluation.reasons;
  const remarks = [
    unlabelled > 0 && `Left out for want of a return: ${counted(unlabelled, 'row')}.`,
    repeats > 0 &&
      `The file has ${counted(repeats, 'row')} with an earlier row's id; each counts as a disclosure.`,
    untrainable !== null && `No aggregator was trained. ${untrainable}`,
  ];
  return { evaluation, remarks: remarks.filter((remark) => remark !== false) };
}
