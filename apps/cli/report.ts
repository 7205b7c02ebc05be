import { Command, Option } from 'commander';
import { type SelectionFlags, selectionOptions } from './selection-flags.ts';
import { withOptions } from './setting.ts';

export type ReportFlags = SelectionFlags & { out?: string; json?: boolean };

export function reportCommand(): Command {
  const command = new Command('report')
    .summary('write the results of backfills from stored answers')
    .description(
      'Writes predictions.csv, judgments.csv, evaluation.json and report.html for backfills of one set-up. It calls no model.',
    )
    .argument('[name...]', 'backfills or runs (default: the latest)')
    .action(async (names: string[], flags: ReportFlags) => {
      const { reportSelection } = await import('../operations/results/report-selection.ts');
      await reportSelection(names, flags);
    });
  return withOptions(command, [
    new Option('--out <dir>', 'the folder for the result files (default: results/NAME)'),
    new Option('--json', 'print the evaluation as JSON, and nothing else'),
    ...selectionOptions("the run's own"),
  ]);
}
