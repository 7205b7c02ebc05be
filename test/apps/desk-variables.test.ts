import { expect, onTestFinished, test, vi } from 'vitest';
import { loadAnalysis } from '../../db/results/analyses.ts';
import { findRun } from '../../db/runs/runs.ts';
import { modelServer, releases } from '../support/desk.ts';
import { payingDesk } from '../support/paying-desk.ts';

test("the scheduler's variables set a new run's trading rules, and only flags change them later", async () => {
  const { backfill, db } = await payingDesk(await modelServer());
  async function rulesAfter(name, ...flags) {
    await backfill(name, releases(1), flags);
    return (await loadAnalysis(db, (await findRun(db, name)).analysis)).settings;
  }
  const before = await rulesAfter('old');
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('TRIBUNAL_POLL', '10');
  vi.stubEnv('TRIBUNAL_DEAD_BAND', '0.02');
  expect(await rulesAfter('old')).toEqual(before);
  expect(await rulesAfter('old', '--dead-band', '0.1')).toEqual({ ...before, dead_band: 0.1 });
  expect(await rulesAfter('new')).toMatchObject({ dead_band: 0.02, schedule: { poll_seconds: 10 } });
});
