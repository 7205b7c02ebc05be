import { Command, Option } from 'commander';
import { type SelectionFlags, selectionOptions } from './selection-flags.ts';
import { withOptions } from './setting.ts';

export type TrainFlags = SelectionFlags & { promote?: boolean; json?: boolean };

export function trainCommand(): Command {
  const command = new Command('train')
    .summary('fit and store an aggregator for live scoring')
    .description(
      'Fits an aggregator to the stored answers of backfills of one set-up, and stores it under a version number.',
    )
    .argument('[name...]', 'backfills or runs (default: the latest)')
    .action(async (names: string[], flags: TrainFlags) => {
      const { trainSelection } = await import('../operations/models/train-selection.ts');
      await trainSelection(names, flags);
    });
  return withOptions(command, [
    new Option('--promote', 'put it in service at once'),
    new Option('--json', 'print its version and evaluation as JSON'),
    ...selectionOptions('tradable, the only one that can be acted on'),
  ]);
}
