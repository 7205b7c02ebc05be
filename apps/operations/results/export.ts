import { join, resolve } from 'node:path';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { ExportFlags, Format } from '../../cli/export.ts';
import { printLine, tell } from '../../cli/output.ts';
import { withRecord } from '../../runtime/record.ts';
import { writeBundle } from './export-bundle.ts';
import { rowFiles } from './export-rows.ts';
import { latexTables, markdownTables } from './export-tables.ts';
import { studySelection } from './select-runs.ts';
import { makeOutFolder, type RunResults } from './study.ts';
import { writeWhole } from './write-results.ts';

/** Prints the path of everything that it writes. Like `report`, it writes an unfinished run and then fails. */
export function exportSelection(
  names: string[],
  formats: readonly Format[],
  flags: ExportFlags,
): Promise<void> {
  return withRecord(flags, async (db, { signal }) => {
    const results = await studySelection(db, names, flags);
    const { facts, rows, runs } = results;
    if (rows.length === 0)
      throw new InputError('these runs and dates have no scored disclosure; see `tribunal status`.');
    const out = resolve(flags.out ?? join(results.folder, 'export'));
    await makeOutFolder(out);
    const write = async (format: Format): Promise<string[]> => {
      if (format === 'bundle') {
        await writeBundle(join(out, format), results, { db, setup: runs[0].setup, signal });
        return [format];
      }
      const files = filesOf(format, results);
      await writeWhole(out, files as Record<string, Iterable<string>>);
      return Object.keys(files);
    };
    for (const format of new Set(formats)) {
      signal.throwIfAborted();
      const written = await write(format).catch((error) => {
        if (!(error instanceof Error && 'syscall' in error)) throw error;
        throw new InputError(
          `cannot write to ${out} (${rootCauseOf(error)}); fix that or choose another --out.`,
        );
      });
      for (const name of written) await printLine(join(out, name));
    }
    tell(
      `Exported ${counted(rows.length, 'scored row')}; ${counted(facts.unscored.length, 'row')} not scored.`,
    );
    if (facts.incomplete)
      throw new InputError(`the export is incomplete; export again once this is mended: ${facts.incomplete}`);
  });
}

function filesOf(
  format: Exclude<Format, 'bundle'>,
  results: RunResults,
): Record<string, Iterable<string | Uint8Array>> {
  if (format === 'markdown') return { 'tables.md': [markdownTables(results)] };
  if (format === 'latex') return { 'tables.tex': [latexTables(results)] };
  return rowFiles(format, results);
}
