import { Command } from 'commander';
import { printLine } from './output.ts';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

export function migrateCommand(): Command {
  const command = new Command('migrate')
    .summary("bring the database's tables up to date")
    .description("Creates or upgrades the record's tables. `run` does the same when it starts.")
    .action(async (flags: StoreFlags) => {
      const { withPipeline } = await import('../runtime/connections.ts');
      await withPipeline(flags, async () => printLine('The database is up to date.'));
    });
  return withOptions(command, storeOptions());
}
