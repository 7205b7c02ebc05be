import { expect, test } from 'vitest';
import { poller } from '../../../apps/scheduler/poll.ts';
import { filing } from '../../support/installation.ts';
import { liveDesk, setClock } from '../../support/live-desk.ts';

test('the first poll takes all that can still be traded, and no later poll takes what was older', async () => {
  const args = ['--tickers', 'AAA', '--poll', '10', '--price-provider', 'none'];
  const live = await liveDesk({ at: '2024-05-07T08:00', args });
  const taken = async () =>
    (await live.database.query('select public_id from tribunal.members order by 1')).map((row) =>
      Number(row.public_id.slice(-6)),
    );
  // Other firms' filings push the previous afternoon off the first page.
  const crowd = Array.from({ length: 120 }, (_, at) => filing(100 + at, 900, '20240506170000'));
  const own = ['20240503120000', '20240506092959', '20240506093000', '20240507070000'];
  live.edgar.filings.push(...crowd, ...own.map((time, at) => filing(1, at + 1, time)));
  await poller(live.desk, 10)();
  expect(await taken()).toEqual([3, 4]);

  // After a restart, a filing that was missed meanwhile is still signalled, as late.
  live.edgar.filings.splice(0, crowd.length, filing(1, 5, '20240507090000'));
  setClock('2024-05-07T11:00');
  await poller(live.desk, 10)();
  expect(await taken()).toEqual([3, 4, 5]);
});
