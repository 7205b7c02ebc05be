import { listRounds } from '../../../db/live/rounds.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import { findRun, listRuns } from '../../../db/runs/runs.ts';
import { pause } from '../../../workers/repeat.ts';
import { printLine } from '../../cli/output.ts';
import type { StatusFlags } from '../../cli/status.ts';
import { withRecord } from '../../runtime/record.ts';
import { statusOf, workerStatus } from './status.ts';
import { readableStatus } from './status-readable.ts';

const WATCH_EVERY_MS = 2000;
const CLEAR_SCREEN = '\x1b[H\x1b[2J';

/** With no names, that many of the latest runs and rounds; null is all. */
export async function showStatus(names: string[], flags: StatusFlags, latest: number | null): Promise<void> {
  await withRecord(flags, async (db, { signal }) => {
    while (!signal.aborted) {
      const live = await listLiveWorkers(db, { orStarting: true });
      const chosen =
        names.length > 0
          ? await Promise.all(names.map((name) => findRun(db, name)))
          : await listRuns(db, latest);
      const runs = await Promise.all(chosen.map((run) => statusOf(db, run, live)));
      const workers = live.map(workerStatus);
      const rounds = names.length > 0 ? [] : await listRounds(db, latest);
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
