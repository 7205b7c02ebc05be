import { Command } from 'commander';
import { printable } from '../../core/report/printable.ts';
import type { Steering } from '../operations/steer.ts';
import { printLine, tell } from './output.ts';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

const SUMMARIES: Record<Steering, string> = {
  pause: 'stop working on a backfill for now',
  resume: 'let the workers go on with a backfill',
  cancel: 'give up what is left of a backfill, and keep what is done',
  retry: "try a backfill's failed tasks again, and ask again for missing prices",
};

export function steerCommands(): Command[] {
  return (Object.keys(SUMMARIES) as Steering[]).map((action) => {
    const command = new Command(action)
      .description(SUMMARIES[action])
      .argument('<name...>', 'as `tribunal status` shows them')
      .action((names: string[], flags: StoreFlags) => steerAll(action, names, flags));
    return withOptions(command, storeOptions());
  });
}

async function steerAll(action: Steering, names: string[], flags: StoreFlags): Promise<void> {
  const { withRecord } = await import('../runtime/record.ts');
  const { findRun } = await import('../../db/runs.ts');
  const { listLiveWorkers } = await import('../../db/workers.ts');
  const { steer } = await import('../operations/steer.ts');
  await withRecord(flags, async (db) => {
    for (const run of await Promise.all(names.map((name) => findRun(db, name))))
      await printLine(printable(await steer(db, run, action)));
    if ((action === 'resume' || action === 'retry') && (await listLiveWorkers(db)).length === 0)
      tell('No worker is running: start `tribunal worker all` or `tribunal serve`.');
  });
}
