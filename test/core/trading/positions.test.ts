import { expect, test } from 'vitest';
import { inFileOrder, POSITION_COLUMNS } from '../../../core/report/position-columns.ts';
import { positionsOf } from '../../../core/trading/positions.ts';
import { DEFAULT_RULES, scheduleOf } from '../../../core/trading/rules.ts';

const at = (time: string, day = '2024-05-07') => Date.parse(`${day}T${time}-04:00`);
const voters = (...labels: string[]) =>
  Object.fromEntries(
    ['performance', 'guidance', 'risk'].map((agent, place) => [
      agent,
      { label: labels[place] ?? 'neutral', confidence: 0.8 },
    ]),
  );
const rowOf = (more = {}) => ({
  id: 'a',
  ticker: 'ZZQA',
  releasedAt: at('07:00:00'),
  judgments: voters('positive'),
  served: { aggregator: null },
  ...more,
});
/** Gives every row this probability, against a threshold of 0.55. */
const always = (probability: number) => ({
  aggregator: { c: 1, intercept: Math.log(probability / (1 - probability)), terms: [], threshold: 0.55 },
});
const outcomes = (rows, rules = {}) =>
  positionsOf(rows, { ...DEFAULT_RULES, ...rules }).map(({ side, reason }) => reason ?? side);

test.each([
  ['long', {}],
  ['short', { judgments: voters('negative') }],
  ['all_neutral', { judgments: voters() }],
  ['all_neutral', { judgments: voters(), served: always(0.9) }],
  ['no_judgment', { flags: ['no_judgment'] }],
  ['no_judgment', { judgments: undefined, served: undefined }],
  ['no_ticker', { ticker: null }],
  ['long', { ticker: null, pricedOn: '2024-05-07' }],
  ['dead_band', { served: always(0.57) }],
  ['dead_band', { served: always(0.53) }],
  ['long', { served: always(0.571) }],
  ['short', { served: always(0.529) }],
  ['long', { signalledAt: at('09:29:59') }],
  ['too_late', { signalledAt: at('09:30:00') }],
])('%s for %j', (outcome, more) => {
  expect(outcomes([rowOf(more)], { dead_band: 0.02 })).toEqual([outcome]);
});

test.each([
  [{ preOpenAt: ['08:45'] }, at('08:45:00')],
  [{ preOpenAt: ['09:25', '07:30'] }, at('09:25:00')],
  [{ preOpenAt: ['08:45'], poll: 60 }, at('09:29:00')],
  [{ preOpenAt: [] }, at('17:30:00', '2024-05-06')],
])('the schedule %j trades up to its cut-off', (flags, cutOff) => {
  const rows = [rowOf({ releasedAt: cutOff }), rowOf({ ticker: 'ZZQB', releasedAt: cutOff + 1000 })];
  expect(outcomes(rows, { schedule: scheduleOf(flags) })).toEqual(['long', 'too_late']);
});

test('a call must be over by the cut-off, and a release after the open is for the next day', () => {
  const rows = [rowOf({ form: 'earnings-call' }), rowOf({ releasedAt: at('09:30:00') })];
  expect(positionsOf(rows, DEFAULT_RULES)).toMatchObject([
    { date: '2024-05-07', reason: 'too_late' },
    { date: '2024-05-08', side: 'long' },
  ]);
});

test("a firm's rows make one position a day, in any order, and those that are not traded have no say", () => {
  const down = { judgments: voters('negative') };
  const rows = [
    rowOf({ id: 'b1', ticker: 'ZZQB', releasedAt: at('16:05:00', '2024-05-06') }),
    rowOf({ id: 'b2', ticker: 'ZZQB', ...down }),
    rowOf({ id: 'b3', ticker: 'ZZQB', releasedAt: at('09:24:00') }),
    rowOf({ id: 'a1', ...down }),
    rowOf({ id: 'a2', judgments: voters() }),
    rowOf({ id: 'a3', releasedAt: at('09:24:00') }),
  ];
  const fileOf = (given) =>
    inFileOrder(positionsOf(given, DEFAULT_RULES)).map((held) =>
      POSITION_COLUMNS.map(([, cell]) => cell(held, 0)).join(),
    );
  expect(fileOf(rows)).toEqual([
    '2024-05-07,ZZQA,short,,,,a1,3,2024-05-07T08:45:00-04:00',
    '2024-05-07,ZZQB,no_trade,disagreement,,,b2,3,2024-05-07T08:45:00-04:00',
  ]);
  expect(fileOf(rows.toReversed())).toEqual(fileOf(rows));
});
