import { printable } from '../../../core/report/printable.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { findRun } from '../../../db/runs/runs.ts';
import { printLine, tell } from '../../cli/output.ts';
import type { StoreFlags } from '../../cli/store-flags.ts';
import { withRecord } from '../../runtime/record.ts';
import { type Steering, steer } from './steer.ts';

export async function steerNamed(action: Steering, names: string[], flags: StoreFlags): Promise<void> {
  await withRecord(flags, async (db) => {
    for (const run of await Promise.all(names.map((name) => findRun(db, name))))
      await printLine(printable(await steer(db, run, action)));
    if ((action === 'resume' || action === 'retry') && (await listLiveWorkers(db)).length === 0)
      tell('No worker is running: start `tribunal worker all` or `tribunal serve`.');
  });
}
