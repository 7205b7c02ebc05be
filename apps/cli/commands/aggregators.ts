import { Command } from 'commander';
import { Count } from '../../../core/setting.ts';
import type { Selection } from '../../operations/results/select-runs.ts';
import { StoreSettings } from '../../runtime/settings/services.ts';
import { optionsOf, parseText, withOptions } from '../options.ts';
import { printLine } from '../output.ts';
import { inRecord } from '../session.ts';
import { withSelection } from './results.ts';

type Given = Selection & StoreSettings & { json?: boolean; promote?: boolean };

export function trainCommand(): Command {
  const command = new Command('train')
    .summary('fit and store an aggregator for live scoring')
    .description(
      'Fits an aggregator to the stored answers of backfills of one set-up, and stores it under a version number.',
    )
    .option('--promote', 'put it in service at once')
    .option('--json', 'print its version and evaluation as JSON')
    .action(async (names: string[], given: Given) => {
      const { trainSelection } = await import('../../operations/results/select-runs.ts');
      const { printTrained } = await import('../print/results.ts');
      await printTrained(await inRecord(given, (db) => trainSelection(db, names, given)), given);
    });
  return withSelection(command, 'tradable, the only one that can be acted on');
}

export function aggregatorCommands(): Command[] {
  const list = new Command('aggregators')
    .description('list the stored aggregators, and which is in service')
    .option('--json', 'print JSON')
    .action(async (given: Given) => {
      const { aggregatorVersions } = await import('../../operations/models/aggregators.ts');
      const { readableVersions } = await import('../print/aggregators.ts');
      const versions = await inRecord(given, aggregatorVersions);
      await printLine(given.json ? JSON.stringify(versions) : readableVersions(versions));
    });
  const promote = new Command('promote')
    .description('put an aggregator in service, with its set-up, for live runs from now on')
    .argument('<version>', 'as `tribunal aggregators` shows it', (text) => parseText(Count, text))
    .action((version: number, given: Given) => putInService(version, given));
  const rollback = new Command('rollback')
    .description('go back to the aggregator that was in service before')
    .action((given: Given) => putInService('previous', given));
  return [list, promote, rollback].map((command) => withOptions(command, optionsOf(StoreSettings)));
}

async function putInService(version: number | 'previous', given: Given): Promise<void> {
  const { promoteAggregator, rollBackPromotion } = await import('../../../db/results/aggregators.ts');
  const aggregator = await inRecord(given, (db) =>
    version === 'previous' ? rollBackPromotion(db) : promoteAggregator(db, version),
  );
  if (!aggregator) return printLine('No aggregator is in service: live runs use the confidence vote.');
  const { id, target } = aggregator;
  const caution =
    target === 'tradable' ? '' : ' That return holds an overnight move, which nobody can act on.';
  await printLine(`Version ${id} is in service, predicting the ${target} return.${caution}`);
}
