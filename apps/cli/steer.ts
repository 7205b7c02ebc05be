import { Command } from 'commander';
import type { Steering } from '../operations/runs/steer.ts';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

const SUMMARIES: Record<Steering, string> = {
  pause: 'stop working on a backfill for now',
  resume: 'let the workers go on with a backfill',
  cancel: 'give up what is left of a backfill, and keep what is done',
  retry: "try a backfill's failed tasks again, and ask again for missing judgments and prices",
};

export function steerCommands(): Command[] {
  return (Object.keys(SUMMARIES) as Steering[]).map((action) => {
    const command = new Command(action)
      .description(SUMMARIES[action])
      .argument('<name...>', 'as `tribunal status` shows them')
      .action(async (names: string[], flags: StoreFlags) => {
        const { steerNamed } = await import('../operations/runs/steer-named.ts');
        await steerNamed(action, names, flags);
      });
    return withOptions(command, storeOptions());
  });
}
