import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import type { Database } from '../../../db/database.ts';
import { type ExportSettings, FORMATS, type Format } from '../../runtime/settings/results.ts';
import { writeBundle } from './export-bundle.ts';
import { rowFiles } from './export-rows.ts';
import { latexTables, markdownTables } from './export-tables.ts';
import { type Selection, studySelection } from './select-runs.ts';
import type { RunResults } from './study.ts';
import { makeOutFolder, refuseFolder, writeWhole } from './write-results.ts';

/** Gives the path of everything that it wrote. An unfinished run is written too. */
export async function exportSelection(
  db: Database,
  names: string[],
  options: Selection & ExportSettings,
  signal: AbortSignal,
): Promise<RunResults & { paths: string[] }> {
  const results = await studySelection(db, names, options);
  const { rows, runs } = results;
  if (rows.length === 0)
    throw new InputError('these runs and dates have no scored disclosure; see `tribunal status`.');
  const out = resolve(options.out ?? join(results.folder, 'export'));
  await makeOutFolder(out);
  const write = async (format: Format): Promise<string[]> => {
    if (format === 'bundle') {
      await writeBundle(join(out, format), results, { db, setup: runs[0].setup, signal });
      return [format];
    }
    const files = filesOf(format, results);
    await writeWhole(out, files);
    return Object.keys(files);
  };
  const paths: string[] = [];
  for (const format of new Set(options.format ?? FORMATS)) {
    signal.throwIfAborted();
    const written = await write(format).catch(refuseFolder(out));
    paths.push(...written.map((name) => join(out, name)));
  }
  return { ...results, paths };
}

function filesOf(
  format: Exclude<Format, 'bundle'>,
  results: RunResults,
): Record<string, Iterable<string | Uint8Array>> {
  if (format === 'markdown') return { 'tables.md': [markdownTables(results)] };
  if (format === 'latex') return { 'tables.tex': [latexTables(results)] };
  return rowFiles(format, results);
}

/** Writes the report of a judgments file, and gives its path. */
export async function exportEvaluation(
  out: string,
  source: string,
  { evaluation, remarks }: { evaluation: Evaluation; remarks: string[] },
): Promise<string> {
  if (existsSync(join(out, 'predictions.csv')) && existsSync(join(out, 'report.html')))
    throw new InputError(`${out} holds a run's own report, which this would replace; choose another --out.`);
  const { renderFileReport } = await import('../../../core/report/page/file-report.ts');
  await writeWhole(out, {
    'evaluation.json': [`${JSON.stringify(evaluation, null, 2)}\n`],
    'report.html': [renderFileReport(basename(resolve(source)), evaluation, remarks)],
  }).catch(refuseFolder(out));
  return resolve(out, 'report.html');
}
