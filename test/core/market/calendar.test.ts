import fc from 'fast-check';
import { expect, test } from 'vitest';
import { closingTime, nextTradingDay, previousTradingDay } from '../../../core/market/calendar.ts';
import { EARNINGS_CALL, returnDates } from '../../../core/market/returns.ts';
import { formatNewYork, instantAt, NEW_YORK } from '../../../core/market/time.ts';

const SEEDED = { seed: 20240502, numRuns: 500 };
const DAY = 86_400_000;
const instants = fc.integer({ min: Date.UTC(1993, 1), max: Date.UTC(2099, 10) });
const dateOf = (ms) => new Date(ms).toISOString().slice(0, 10);
const datesOf = (time, more) => returnDates({ releasedAt: Date.parse(time), form: null, flags: [], ...more });

test.each([
  ['2024-03-29', null, 'Good Friday'],
  ['2018-12-05', null, 'a day of mourning'],
  ['2025-01-09', null, 'a day of mourning'],
  ['2012-10-30', null, 'a hurricane'],
  ['2022-06-20', null, 'Juneteenth, observed'],
  ['2021-06-18', '16:00:00', 'Juneteenth, before it counted'],
  ['2021-12-31', '16:00:00', 'the eve of a Saturday New Year'],
  ['2024-10-14', '16:00:00', 'Columbus Day'],
  ['2024-11-11', '16:00:00', 'Veterans Day'],
  ['2024-11-29', '13:00:00', 'the day after Thanksgiving'],
  ['2024-07-03', '13:00:00', 'the eve of the Fourth'],
  ['2024-12-24', '13:00:00', 'Christmas Eve'],
])('%s closes at %s: %s', (date, close) => {
  expect(closingTime(date)).toBe(close);
});

test.each([
  ['2024-05-02T07:00-04:00', '05-02', '05-03', '05-02'],
  ['2024-05-02T09:30-04:00', '05-02', '05-03', '05-03'],
  ['2024-05-02T15:59:59-04:00', '05-02', '05-03', '05-03'],
  ['2024-05-02T16:00-04:00', '05-03', '05-03', '05-03'],
  ['2024-05-03T01:00Z', '05-03', '05-03', '05-03'],
  ['2024-05-04T07:00-04:00', '05-06', '05-06', '05-06'],
  ['2024-11-29T12:30-05:00', '11-29', '12-02', '12-02'],
  ['2024-11-29T13:30-05:00', '12-02', '12-02', '12-02'],
  ['2024-03-28T16:30-04:00', '04-01', '04-01', '04-01'],
])('a release at %s reacts on %s, is followed by %s and is tradable on %s', (time, ...days) => {
  const [reaction, following, tradable] = days.map((day) => `2024-${day}`);
  expect(datesOf(time)).toEqual({ reaction, following, tradable });
});

test('a call cannot be traded on until two hours after its start', () => {
  const call = { form: EARNINGS_CALL };
  expect(datesOf('2024-05-02T07:00-04:00', call).tradable).toBe('2024-05-02');
  expect(datesOf('2024-05-02T08:00-04:00', call)).toMatchObject({
    reaction: '2024-05-02',
    tradable: '2024-05-03',
  });
});

test('any instant has either dates or none, and never an error', () => {
  expect(datesOf('1989-05-02T12:00Z')).toEqual({ reaction: null, following: null, tradable: null });
  fc.assert(
    fc.property(fc.double(), (releasedAt) => {
      const { reaction } = returnDates({ releasedAt, form: null, flags: [] });
      expect(reaction === null || closingTime(reaction) !== null).toBe(true);
    }),
    SEEDED,
  );
});

test('the next trading day is open, skips only closed days, and leads back', () => {
  fc.assert(
    fc.property(instants, (ms) => {
      const next = nextTradingDay(dateOf(ms));
      expect(closingTime(next)).not.toBeNull();
      for (let day = ms + DAY; dateOf(day) < next; day += DAY) expect(closingTime(dateOf(day))).toBeNull();
      expect(nextTradingDay(previousTradingDay(next))).toBe(next);
    }),
    SEEDED,
  );
});

test('the reaction ends at the first close after a release, and a trade starts at the first open', () => {
  fc.assert(
    fc.property(instants, (releasedAt) => {
      const { reaction, tradable } = returnDates({ releasedAt, form: null, flags: [] });
      for (const [date, bell] of [
        [reaction, (day) => instantAt(day, closingTime(day), NEW_YORK)],
        [tradable, (day) => instantAt(day, '09:30:00', NEW_YORK)],
      ]) {
        expect(bell(date)).toBeGreaterThan(releasedAt);
        expect(bell(previousTradingDay(date))).toBeLessThanOrEqual(releasedAt);
      }
    }),
    SEEDED,
  );
});

test("New York's time is right on both sides of each change of the clocks", () => {
  for (const [utc, local] of [
    ['2024-03-10T06:59:59Z', '2024-03-10T01:59:59-05:00'],
    ['2024-03-10T07:00:00Z', '2024-03-10T03:00:00-04:00'],
    ['2006-10-29T04:59:59Z', '2006-10-29T00:59:59-04:00'],
    ['2006-10-29T07:00:00Z', '2006-10-29T02:00:00-05:00'],
    ['2024-07-01T03:00:00Z', '2024-06-30T23:00:00-04:00'],
  ]) {
    expect(formatNewYork(Date.parse(utc))).toBe(local);
    expect(instantAt(local.slice(0, 10), local.slice(11, 19), NEW_YORK)).toBe(Date.parse(utc));
  }
});
