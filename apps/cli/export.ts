import { Command, InvalidArgumentError, Option } from 'commander';
import { listOf } from './flag-values.ts';
import { type SelectionFlags, selectionOptions } from './selection-flags.ts';
import { withOptions } from './setting.ts';

const FORMATS = ['csv', 'jsonl', 'parquet', 'markdown', 'latex', 'bundle'] as const;
export type Format = (typeof FORMATS)[number];

export interface ExportFlags extends SelectionFlags {
  format?: Format[];
  out?: string;
}

const EXAMPLES = `
csv, jsonl and parquet hold the rows; markdown and latex the tables. bundle is a folder of texts, prompts,
raw replies and coefficients, from which "evaluate" gives the same figures on another machine.

Examples:
  tribunal export
  tribunal export sp500 --format parquet,latex --from 2020-01-01 --out paper/data`;

export function exportCommand(): Command {
  const command = new Command('export')
    .summary('write rows, tables and a replication bundle for other tools')
    .description('Exports backfills or runs of one set-up from their stored answers. It calls no model.')
    .argument('[name...]', 'backfills or runs (default: the latest)')
    .addHelpText('after', EXAMPLES)
    .action(async (names: string[], flags: ExportFlags) => {
      const { exportSelection } = await import('../operations/results/export.ts');
      await exportSelection(names, flags.format ?? FORMATS, flags);
    });
  return withOptions(command, [
    new Option('--format <list>', `any of ${FORMATS.join(', ')} (default: all)`).argParser(
      listOf(formatNamed),
    ),
    new Option('--out <dir>', 'the folder to write to (default: results/NAME/export)'),
    ...selectionOptions("the run's own"),
  ]);
}

function formatNamed(name: string): Format {
  const format = FORMATS.find((each) => each === name.toLowerCase());
  if (!format) throw new InvalidArgumentError(`It must be one or more of ${FORMATS.join(', ')}.`);
  return format;
}
