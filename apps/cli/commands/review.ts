import { Command } from 'commander';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { optionsOf, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { inRecord } from '../session.ts';

export function reviewCommand(): Command {
  const command = new Command('review')
    .summary('show the live record by month')
    .description(
      "Gives the live desk's returns after costs, accuracy, delay, failures, spending and drift in the labels, by month. It calls no model.",
    )
    .option('--json', 'print JSON')
    .action(async (given: EvaluationSettings & StoreSettings & { json?: boolean }) => {
      const { reviewLiveRecord } = await import('../../operations/results/review.ts');
      const review = await inRecord(given, (db) => reviewLiveRecord(db, given.costBps));
      if (given.json) return printLine(JSON.stringify(review, null, 2));
      if (review.months.length === 0)
        return printLine('Nothing has been scored live yet: see `tribunal scheduler --help`.');
      const { reviewTables } = await import('../../../core/report/review-tables.ts');
      const { renderBlocks } = await import('../../../core/report/terminal.ts');
      await printLine(renderBlocks(reviewTables(review)));
    });
  return withOptions(
    command,
    optionsOf(EvaluationSettings.pick({ costBps: true })),
    optionsOf(StoreSettings),
  );
}
