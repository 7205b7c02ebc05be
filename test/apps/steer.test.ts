import { expect, test } from 'vitest';
import { aggregatorVersions } from '../../apps/operations/models/aggregators.ts';
import { statusOf } from '../../apps/operations/runs/status.ts';
import { steer } from '../../apps/operations/runs/steer.ts';
import { withRecord } from '../../apps/runtime/record.ts';
import { findRun, openRun, updateRun } from '../../db/runs/runs.ts';
import { storeSpec } from '../../db/runs/setups.ts';
import { tribunal } from '../support/cli.ts';
import { desk, releases } from '../support/desk.ts';
import { day } from '../support/judged-rows.ts';
import { failing } from '../support/model-server.ts';
import { freshDatabase } from '../support/stores.ts';

test('a cancelled run stays so until it is resumed, and a finished one cannot be paused or cancelled', async () => {
  await withRecord({ databaseUrl: (await freshDatabase()).url }, async (db) => {
    const setup = await storeSpec(db, { agents: {} });
    const order = { kind: 'backfill', inputs: 'none', setup, target: 'reaction', attended: false };
    const { id, name } = await openRun(db, order);
    const after = async (action) => {
      const said = await steer(db, await findRun(db, name), action);
      const run = await findRun(db, name);
      return `${said} Stored: ${run.state}. Shown: ${(await statusOf(db, run, [])).state}.`;
    };
    expect(await after('cancel')).toMatch(/is cancelled.* Stored: cancelled\. Shown: cancelled/);
    expect(await after('pause')).toMatch(/already cancelled.* Stored: cancelled/);
    expect(await after('retry')).toMatch(/once it is resumed\. Stored: cancelled/);
    expect(await after('resume')).toMatch(/is resumed\. Stored: active\. Shown: running/);
    await updateRun(db, id, { imported: true });
    for (const action of ['pause', 'cancel'])
      expect(await after(action)).toMatch(/nothing left to do.* Stored: active\. Shown: done/);
  });
});

test('train --promote stores an aggregator from incomplete rows, and does not put it in service', async () => {
  const rows = releases(41).map((row, at) => ({
    ...row,
    released_at: `${day(at)}T07:00:00-05:00`,
    return: at % 2 ? 0.01 : -0.01,
    return_date: day(at),
  }));
  const behave = ({ prompt }) => (prompt.includes('number 40.') ? failing(400, 'prompt is too long') : null);
  const { folder, database, run } = await desk({ rows, server: { behave } });
  expect((await run()).code).toBe(1);
  const env = { DATABASE_URL: database.url };
  expect(await tribunal(['train', '--promote'], { cwd: folder, env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(
      /version 2 was stored but not promoted.*3 tasks failed.*tribunal promote 2/,
    ),
  });
  const versions = await withRecord({ databaseUrl: database.url }, aggregatorVersions);
  expect(versions.map(({ promoted }) => promoted)).toEqual([false, false]);
});
