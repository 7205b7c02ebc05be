import { expect, test } from 'vitest';
import { RecentStatuses } from '../../../apps/operations/runs/recent-statuses.ts';
import { withRecord } from '../../../apps/runtime/record.ts';
import { inTransaction } from '../../../db/database.ts';
import { openRun, setRunState } from '../../../db/runs/runs.ts';
import { storeSpec } from '../../../db/runs/setups.ts';
import { freshDatabase } from '../../support/stores.ts';

test('a slow count gives way to the previous one, but not to one from before a pause', async () => {
  await withRecord({ databaseUrl: (await freshDatabase()).url }, async (db) => {
    const setup = await storeSpec(db, { agents: {} });
    const run = await openRun(db, {
      kind: 'backfill',
      inputs: 'none',
      setup,
      target: 'reaction',
      attended: false,
    });
    const statuses = new RecentStatuses(db);
    const first = await statuses.recent(run);
    await setRunState(db, run.id, 'paused');

    const [afterPause] = await inTransaction(db, async (tx) => {
      await tx.execute('lock table tribunal.tasks');
      const waiting = statuses.recent({ ...run, state: 'paused' });
      expect(await statuses.recent(run)).toBe(first);
      return [waiting];
    });
    expect([first.state, (await afterPause).state]).toEqual(['running', 'paused']);
  });
});
