import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import { printable } from '../../../core/report/printable.ts';
import { renderSummary } from '../../../core/report/summary.ts';
import { renderTables } from '../../../core/report/terminal.ts';
import { printLine, tell } from '../../cli/output.ts';
import type { RunResults } from './study.ts';

/** Prints the tables and the account of every row, and fails if the run is not whole. */
export async function showResults(
  { facts, rows, study }: RunResults,
  flags: { out: string; json?: boolean },
): Promise<void> {
  const out = resolve(flags.out);
  const summary = [...facts.notices.map(printable), renderSummary(facts, rows)].join('\n');
  const closing = `${summary}\n\nPredictions: ${join(out, 'predictions.csv')}\nReport:      ${join(out, 'report.html')}`;
  if (flags.json) {
    await printLine((await readFile(join(out, 'evaluation.json'), 'utf8')).trimEnd());
    tell(closing);
  } else {
    await printLine(`${renderTables(study.evaluation, facts)}\n\n${closing}`);
  }
  if (facts.incomplete) {
    throw new InputError(
      `the results are incomplete; run the same command again once this is mended: ${facts.incomplete}`,
    );
  }
  if (rows.length + facts.unscored.length === 0)
    throw new InputError('nothing was found to score; check the firms, dates, forms and items.');
  if (rows.length === 0)
    throw new InputError(`no disclosure could be scored; ${join(out, 'unscored.csv')} says why.`);
}
