import type { ReportFlags } from '../../cli/report.ts';
import { withRecord } from '../../runtime/record.ts';
import { studySelection } from './select-runs.ts';
import { showResults } from './show-results.ts';
import { writeResults } from './write-results.ts';

export async function reportSelection(names: string[], flags: ReportFlags): Promise<void> {
  const results = await withRecord(flags, (db) => studySelection(db, names, flags));
  const out = flags.out ?? results.folder;
  await writeResults(out, results);
  await showResults(results, { ...flags, out });
}
