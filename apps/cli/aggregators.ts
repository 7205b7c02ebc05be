import { Command } from 'commander';
import { positiveInteger } from './flag-values.ts';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export function aggregatorCommands(): Command[] {
  const work = () => import('../operations/models/manage-aggregators.ts');
  const list = new Command('aggregators')
    .description('list the stored aggregators, and which is in service')
    .option('--json', 'print JSON')
    .action(async (flags: StoreFlags & { json?: boolean }) => (await work()).listVersions(flags));
  const promote = new Command('promote')
    .description('put an aggregator in service, with its set-up, for live runs from now on')
    .argument('<version>', 'as `tribunal aggregators` shows it', positiveInteger)
    .action(async (version: number, flags: StoreFlags) => (await work()).promote(version, flags));
  const rollback = new Command('rollback')
    .description('go back to the aggregator that was in service before')
    .action(async (flags: StoreFlags) => (await work()).rollBack(flags));
  return [list, promote, rollback].map((command) => withOptions(command, storeOptions()));
}
