import { existsSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import type { Evaluation } from '../../../core/evaluation/evaluation.ts';
import type { Database } from '../../../db/database.ts';
import { type ExportSettings, FORMATS, type Format } from '../../runtime/settings/results.ts';
import { writeBundle } from './export-bundle.ts';
import { rowFiles } from './export-rows.ts';
import { latexTables, markdownTables } from './export-tables.ts';
import { requireRows, type Selection, studySelection } from './select-runs.ts';
import type { RunResults } from './study.ts';
import { type Chunks, jsonChunks, makeOutFolder, refuseFolder, writeWhole } from './write-results.ts';

/** Gives the path of everything that it wrote. An unfinished run is written too. */
export async function exportSelection(
  db: Database,
  names: string[],
  options: Selection & ExportSettings,
  signal: AbortSignal,
): Promise<RunResults & { paths: string[] }> {
  const results = await studySelection(db, names, options);
  requireRows(results.rows);
  const out = resolve(options.out ?? join(results.folder, 'export'));
  await makeOutFolder(out);
  const write = async (format: Format): Promise<string[]> => {
    if (format === 'bundle') {
      await writeBundle(join(out, format), results, { db, setup: results.runs[0].setup, signal });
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

function filesOf(format: Exclude<Format, 'bundle'>, results: RunResults): Record<string, Chunks> {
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
    'evaluation.json': jsonChunks(evaluation),
    'report.html': [renderFileReport(basename(resolve(source)), evaluation, remarks)],
  }).catch(refuseFolder(out));
  return resolve(out, 'report.html');
}
