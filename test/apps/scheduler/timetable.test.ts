import { expect, test } from 'vitest';
import { schedulerCommand } from '../../../apps/cli/commands/operate.ts';
import { datesToList, dayOf, latestSlot } from '../../../apps/scheduler/timetable.ts';
import { formatNewYork, instantAt, NEW_YORK } from '../../../core/market/time.ts';

const at = (time) => instantAt(time.slice(0, 10), time.slice(11), NEW_YORK);
const usual = { nightly: ['03:30'], 'pre-open': ['07:30', '09:00'] };

test.each([
  ['pre-open', '2024-03-08T09:10', '2024-03-08T09:00:00-05:00'],
  ['pre-open', '2024-03-11T08:59', '2024-03-11T07:30:00-04:00'],
  ['pre-open', '2024-03-11T07:29', undefined],
  ['pre-open', '2024-03-29T09:10', undefined],
  ['nightly', '2024-03-11T12:00', '2024-03-09T03:30:00-05:00'],
  ['nightly', '2024-03-30T03:30', '2024-03-30T03:30:00-04:00'],
  ['nightly', '2024-11-29T12:00', '2024-11-28T03:30:00-05:00'],
])('the latest %s slot at %s is %s', (kind, now, expected) => {
  const slot = latestSlot(kind, usual, at(now));
  expect(slot && formatNewYork(slot)).toBe(expected);
});

test("an evening round reads that day's index, and a morning one the last business day's", () => {
  const evening = latestSlot('nightly', { nightly: ['23:30'] }, at('2024-05-05T23:45'));
  expect([formatNewYork(evening), dayOf('nightly', evening)]).toEqual([
    '2024-05-03T23:30:00-04:00',
    '2024-05-03',
  ]);
  expect(dayOf('nightly', at('2024-05-28T03:30'))).toBe('2024-05-24');
});

test('a poll looks a week behind the last success, and never before the first round', () => {
  const since = (cursor) => datesToList('pre-open', '2024-05-28', cursor).since;
  expect(since({ start: null, read: null })).toBe('2024-05-24');
  expect(since({ start: '2024-05-22', read: '2024-05-24' })).toBe('2024-05-22');
  expect(since({ start: '2024-01-02', read: '2024-04-10' })).toBe('2024-04-03');
});

test.each([
  ['--nightly-at', '2:30', /skips the hour/],
  ['--nightly-at', '24:00', /written like/],
  ['--pre-open-at', '08:00,09:30', /before the open/],
])('%s %s is refused', (flag, value, message) => {
  const command = schedulerCommand()
    .exitOverride()
    .configureOutput({ writeErr() {} })
    .action(() => {});
  expect(() => command.parse([flag, value], { from: 'user' })).toThrow(message);
});
