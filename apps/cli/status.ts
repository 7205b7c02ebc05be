import { Command } from 'commander';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

const LATEST = 5;

export type StatusFlags = StoreFlags & { all?: boolean; watch?: boolean; json?: boolean };

export function statusCommand(): Command {
  const command = new Command('status')
    .summary('show the progress of backfills, the latest rounds, and the live workers')
    .description(
      `Shows each stage's counts, rate and time left, the failures by cause, and the live workers. With no name: the ${LATEST} latest backfills or runs, any other that is at work, and the scheduler's ${LATEST} latest rounds.`,
    )
    .argument('[name...]', 'backfills or runs')
    .option('--all', 'every run and round in the record')
    .option('--watch', 'keep it up to date until Ctrl-C')
    .option('--json', 'print JSON; with --watch, a line each time')
    .action(async (names: string[], flags: StatusFlags) => {
      const { showStatus } = await import('../operations/runs/show-status.ts');
      await showStatus(names, flags, flags.all ? null : LATEST);
    });
  return withOptions(command, storeOptions());
}
