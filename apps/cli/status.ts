import { Command } from 'commander';
import { printLine } from './output.ts';
import { withOptions } from './setting.ts';
import { type StoreFlags, storeOptions } from './store-flags.ts';

const WATCH_EVERY_MS = 2000;
const LATEST = 5;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

type StatusFlags = StoreFlags & { all?: boolean; watch?: boolean; json?: boolean };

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
    .action(showStatus);
  return withOptions(command, storeOptions());
}

async function showStatus(names: string[], flags: StatusFlags): Promise<void> {
  const { withRecord } = await import('../runtime/record.ts');
  const { findRun, listRuns } = await import('../../db/runs.ts');
  const { listRounds } = await import('../../db/rounds.ts');
  const { listLiveWorkers } = await import('../../db/workers.ts');
  const { pause } = await import('../../workers/queue/repeat.ts');
  const { statusOf, workerStatus } = await import('../operations/status.ts');
  const { readableStatus } = await import('../operations/status-readable.ts');
  await withRecord(flags, async (db, { signal }) => {
    while (!signal.aborted) {
      const live = await listLiveWorkers(db);
      const chosen =
        names.length > 0
          ? await Promise.all(names.map((name) => findRun(db, name)))
          : await listRuns(db, flags.all ? null : LATEST);
      const runs = await Promise.all(chosen.map((run) => statusOf(db, run, live)));
      const workers = live.map(workerStatus);
      const rounds = names.length > 0 ? [] : await listRounds(db, flags.all ? null : LATEST);
      const clear = flags.watch && process.stdout.isTTY ? CLEAR_SCREEN : '';
      await printLine(
        flags.json
          ? JSON.stringify({ runs, rounds, workers })
          : clear + readableStatus(runs, rounds, workers),
      );
      if (!flags.watch) return;
      await pause(WATCH_EVERY_MS, signal);
    }
  });
}
