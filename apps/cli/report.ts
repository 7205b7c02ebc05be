import { join } from 'node:path';
import { Command, Option } from 'commander';
import { type SelectionFlags, selectionOptions } from './selection-flags.ts';
import { withOptions } from './setting.ts';

export function reportCommand(): Command {
  const command = new Command('report')
    .summary('write the results of backfills from stored answers')
    .description(
      'Writes predictions.csv, judgments.csv, evaluation.json and report.html for backfills of one set-up. It calls no model.',
    )
    .argument('[name...]', 'backfills or runs (default: the latest)')
    .action(async (names: string[], flags: SelectionFlags & { out?: string; json?: boolean }) => {
      const { withRecord } = await import('../runtime/record.ts');
      const { studySelection } = await import('../operations/select-runs.ts');
      const { writeResults } = await import('../operations/write-results.ts');
      const { showResults } = await import('../operations/show-results.ts');
      const results = await withRecord(flags, (db) => studySelection(db, names, flags));
      const out = flags.out ?? join('results', results.runs[0].name);
      await writeResults(out, results);
      await showResults(results, { ...flags, out });
    });
  return withOptions(command, [
    new Option('--out <dir>', 'the folder for the result files (default: results/NAME)'),
    new Option('--json', 'print the evaluation as JSON, and nothing else'),
    ...selectionOptions("the run's own"),
  ]);
}
