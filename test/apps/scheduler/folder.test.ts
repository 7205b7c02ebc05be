import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { studySelection } from '../../../apps/operations/results/select-runs.ts';
import { steerNamed } from '../../../apps/operations/runs/steer.ts';
import { runDueRounds } from '../../../apps/scheduler/rounds.ts';
import { publishSignals } from '../../../apps/scheduler/signals.ts';
import { scratchFolder } from '../../support/cli.ts';
import { submissionText } from '../../support/edgar-server.ts';
import { filing, until } from '../../support/installation.ts';
import { liveDesk } from '../../support/live-desk.ts';
import { barsFrom } from '../../support/price-server.ts';

const SETTLE_MS = 200;

async function watched(...more) {
  const inbox = scratchFolder();
  const args = ['--watch-folder', inbox, '--settle', String(SETTLE_MS / 1000), ...more];
  const live = await liveDesk({ at: '2024-05-07T05:00', args });
  await live.wakeAt('2024-05-07T05:00');
  let told = 1;
  /** Lets the files settle, and gives the rounds that followed. */
  async function news() {
    await runDueRounds(live.desk);
    await sleep(SETTLE_MS + 20);
    await runDueRounds(live.desk);
    await live.signalled();
    const rounds = (await live.rounds()).slice(told);
    told += rounds.length;
    return rounds.map(({ name }) => ({
      ...live.summary(name),
      ids: (live.rows(name) ?? []).map(({ id }) => id),
    }));
  }
  return { live, news, inbox, at: (name) => join(inbox, name) };
}

test('a file is scored once, when it is whole, and a bad one is reported once', async () => {
  const { live, news, at } = await watched();
  writeFileSync(at('a.csv'), 'id,ticker,released_at,text\na1,AAA,2024-05-06T17:00:00-04:00,Revenue');
  await runDueRounds(live.desk);
  await sleep(SETTLE_MS + 20);
  appendFileSync(at('a.csv'), ' fell sharply.\n');
  await runDueRounds(live.desk);
  expect(await live.rounds()).toHaveLength(1);

  const submission = submissionText(filing(2, 1, '20240506162000', { coverTicker: 'BBB' }));
  writeFileSync(at('b.txt.part'), submission);
  writeFileSync(at('bad.csv'), 'just,some\nother,table\n');
  const rounds = await news();
  expect(rounds.flatMap(({ ids }) => ids)).toEqual(['a1']);
  expect(rounds.flatMap(({ unscored }) => unscored)).toMatchObject([
    { origin: expect.stringContaining('bad.csv') },
  ]);
  expect(live.server.calls.every(({ prompt }) => prompt.includes('fell sharply'))).toBe(true);
  expect(await news()).toEqual([]);

  renameSync(at('b.txt.part'), at('b.txt'));
  appendFileSync(at('a.csv'), 'a2,AAA,2024-05-06T18:00:00-04:00,Costs rose.\n');
  writeFileSync(at('bad.csv'), 'just,some\nother,table\n');
  expect(await news()).toMatchObject([{ ids: ['a2', '0000000002-24-000001'], unscored: [] }]);
  writeFileSync(at('copy of b.txt'), submission);
  expect(await news()).toMatchObject([{ status: 'nothing_filed' }]);
  expect(live.logs.filter(({ msg }) => msg === 'not scored')).toHaveLength(1);
  expect([live.server.callCount, live.edgar.requests.length]).toEqual([9, 0]);
});

test('a correction is scored but stays out of the live record, and a time to come is refused', async () => {
  const { live, news, at } = await watched();
  const write = (...rows) => writeFileSync(at('a.csv'), ['id,ticker,released_at,text', ...rows].join('\n'));
  write(
    '1,AAA,2024-05-06 17:00,Revenue rose.',
    '2,BBB,2024-05-07,Today.',
    '3,BBB,2024-05-07 08:30,In UTC.',
    '4,BBB,2024-05-08,Tomorrow.',
  );
  const future = (fix) => ({ reason: expect.stringContaining(`is in the future; ${fix}`) });
  expect(await news()).toMatchObject([
    { ids: ['1', '2'], unscored: [future('give its time zone'), future('correct it')] },
  ]);
  write('1,AAA,2024-05-07 04:00,Revenue fell.', '2,CCC,2024-05-07,Another firm.');
  expect(await news()).toMatchObject([{ ids: ['1', '2'] }]);

  const { rows, study } = await studySelection(live.db, [], { live: true });
  const counted = rows
    .filter((row) => row.live)
    .map((row) => [row.ticker, new Date(row.releasedAt).toISOString()]);
  expect(counted.filter(([ticker]) => ticker === 'AAA')).toEqual([['AAA', '2024-05-06T21:00:00.000Z']]);
  expect(study.evaluation.live).toMatchObject([{ predictions: 3 }]);
});

test('a document waits for its row in the manifest, and a folder that has gone is a failed feed', async () => {
  const { live, news, inbox, at } = await watched();
  writeFileSync(at('one.txt'), 'Orders doubled in the quarter.');
  expect(await news()).toMatchObject([
    {
      status: 'incomplete',
      cause: expect.stringMatching(/was refused, such as .*one\.txt/),
      ids: [],
      unscored: [{ state: 'excluded' }],
    },
  ]);
  writeFileSync(at('manifest.csv'), 'file,ticker,released_at\none.txt,AAA,2024-05-06T17:00:00-04:00\n');
  expect(await news()).toMatchObject([{ scored: 1, unscored: [] }]);
  writeFileSync(at('two.txt'), 'Orders halved in the quarter.');
  appendFileSync(at('manifest.csv'), 'two.txt,BBB,2024-05-06T17:00:00-04:00\n');
  expect(await news()).toMatchObject([{ scored: 1, unscored: [] }]);

  rmSync(inbox, { recursive: true });
  await expect(live.wakeAt('2024-05-07T08:45')).rejects.toThrow('check --watch-folder');
  await live.signalled();
  expect(live.summary('pre-open-2024-05-07').status).toBe('feed_failed');
});

test('a row of a cancelled round is scored when it is dropped again, signalled once, and priced', async () => {
  const { live, at } = await watched('--price-provider', 'yahoo');
  live.prices.bars.AAA = barsFrom('2024-03-01', [100, 110]);
  async function drop(rounds) {
    writeFileSync(at('a.csv'), 'id,ticker,released_at,text\na1,AAA,2024-03-01 17:00,Revenue rose.\n');
    await until(() => runDueRounds(live.desk).then(async () => (await live.rounds()).length === rounds));
  }
  // The row must still be unscored when its round is cancelled.
  let isHeld = true;
  live.server.behave = async ({ isProbe }) => void (await until(() => isProbe || !isHeld));
  await drop(2);
  await steerNamed(live.db, ['folder-2024-05-07'], 'cancel');
  await drop(3);
  isHeld = false;
  // A row that is scored between the looks at the two rounds goes out with the older one.
  await until(async () => (await live.database.query('select from tribunal.predictions')).length > 0);
  await until(() => publishSignals(live.desk, true).then(() => live.rows('folder-2024-05-07-2')));

  expect(live.rows('folder-2024-05-07-2')).toMatchObject([{ id: 'a1' }]);
  expect(live.summary('folder-2024-05-07')).toMatchObject({
    scored: 0,
    unscored: [{ reason: 'was signalled by folder-2024-05-07-2' }],
  });
  const priced = `select outcomes #> '{reaction,value}' as value from tribunal.members order by run desc`;
  expect(await until(async () => (await live.database.query(priced))[0].value)).toBeCloseTo(0.1);
});
