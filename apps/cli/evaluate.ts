import { Command } from 'commander';
import type { TableFlags } from '../../workers/tables/table-flags.ts';
import { type EvaluationFlags, settingOptions } from './evaluation-flags.ts';
import { inputOptions } from './input-flags.ts';
import { printLine, tell } from './output.ts';
import { withOptions } from './setting.ts';

interface EvaluateOptions extends TableFlags, EvaluationFlags {
  judgments: string;
  json?: boolean;
}

const SPELLING_FLAGS = ['date-order', 'decimal', 'encoding'];

const HELP = `
The file needs the columns return_date and return, and <agent>_label and <agent>_confidence for each of
performance, guidance and risk. A label is positive, neutral or negative, or 1, 0 or -1. The judgments.csv
that "run" writes is such a file; its other columns, which docs/results.md lists, are optional.

Examples:
  tribunal evaluate --judgments results/judgments.csv
  tribunal evaluate --judgments results/judgments.csv --json > evaluation.json`;

export function evaluateCommand(): Command {
  const command = new Command('evaluate')
    .description('Train and evaluate the aggregator from a file of judgments, with no database or model.')
    .requiredOption(
      '--judgments <file>',
      "the agents' labels and confidences, and the returns; or a results folder",
    )
    .option('--json', 'print the evaluation as JSON instead of tables')
    .addHelpText('after', HELP)
    .action(async ({ judgments, json, ...flags }: EvaluateOptions) => {
      const { evaluateFile } = await import('../operations/results/evaluate-file.ts');
      const { renderExploration, renderTables } = await import('../../core/report/terminal.ts');
      const { evaluation, remarks } = await evaluateFile(judgments, flags);
      await printLine(
        json
          ? JSON.stringify(evaluation, null, 2)
          : `${renderTables(evaluation)}\n\n${renderExploration(evaluation)}`,
      );
      for (const remark of remarks) tell(remark);
    });
  return withOptions(command, [
    ...settingOptions(),
    ...inputOptions().filter((option) => SPELLING_FLAGS.includes(option.name())),
  ]);
}
