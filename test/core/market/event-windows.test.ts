import { expect, test } from 'vitest';
import { windowCells, windowMeasurer } from '../../../core/market/abnormal-returns.ts';
import { dateOfDay, dayNumber } from '../../../core/market/calendar.ts';
import { NO_DAYS, seriesOf, withGapsFilled } from '../../../core/market/daily-series.ts';
import {
  choiceWith,
  parseWindow,
  planOf,
  windowName,
  windowNamed,
} from '../../../core/market/event-windows.ts';
import { seeded } from '../../support/simulated-agents.ts';

const near = (value) => expect.closeTo(value, 10);
const DAY = dayNumber('2024-05-02');
const OFFSETS = Array.from({ length: 281 }, (_, at) => at - 260);
const { normal } = seeded(1);
const [market, size] = [0, 1].map(() => new Map(OFFSETS.map((day) => [day, normal() / 100])));
const series = (valueOn, days = OFFSETS) => ({
  first: DAY + days[0],
  values: Float64Array.from(days, valueOn),
});
const SURPRISES = { 0: 0.03, 1: -0.01 };
const benchmark = series((day) => market.get(day));
const stock = (day) => 0.001 + 1.5 * market.get(day) + (SURPRISES[day] ?? 0);

function measure(choice, own, more = {}) {
  const windows = windowMeasurer(planOf({ windows: [{ from: 0, to: 1 }], ...choice }))({
    day: DAY,
    own,
    benchmark,
    ...more,
  });
  return { ...windowCells(windows), reasons: windows.reasons };
}

test('a window is written with a colon, and named with an m for a minus', () => {
  const names = ['0:1', '-5:-1', 'm5:+2', '-0:250'].map((text) => windowName(parseWindow(text)));
  expect(names).toEqual(['car_0_1', 'car_m5_m1', 'car_m5_2', 'car_0_250']);
  expect(['2:1', '0:251', '-251:0', '1', '0:1.5', '0-1', ''].filter(parseWindow)).toEqual([]);
  expect(['car_m5_m1', 'car_02_20', 'car_-5_1', 'vol_0_1', 'car_3_2'].filter(windowNamed)).toEqual([
    'car_m5_m1',
  ]);
});

test('days are counted over weekends and holidays', () => {
  const day = dayNumber('2024-07-03');
  expect([1, 2, -3].map((offset) => dateOfDay(day + offset))).toEqual([
    '2024-07-05',
    '2024-07-08',
    '2024-06-28',
  ]);
  expect(seriesOf(['2024-07-03', '2024-07-08'], [1, 2])).toEqual({
    first: day,
    values: Float64Array.of(1, Number.NaN, 2),
  });
});

test('a known day stands when gaps are filled', () => {
  const kept = { first: 5, values: Float64Array.of(1, Number.NaN) };
  const filled = withGapsFilled(kept, { first: 4, values: Float64Array.of(7, 8, 9) });
  expect(filled).toEqual({ first: 4, values: Float64Array.of(7, 1, 9) });
  expect(withGapsFilled(kept, { first: 5, values: Float64Array.of(2) })).toBe(kept);
});

test("the benchmark's return is taken off each day, and one day has no volatility", () => {
  const own = series((day) => market.get(day) + (SURPRISES[day] ?? 0));
  expect(measure({ windows: ['0:1', '0:0', '-2:-1'].map(parseWindow) }, own)).toMatchObject({
    car_0_1: near(0.02),
    vol_0_1: near(0.04 / Math.SQRT2),
    car_0_0: near(0.03),
    vol_0_0: null,
    car_m2_m1: 0,
  });
});

test('the market model and the controls read only their own days before the event', () => {
  const own = series((day) => stock(day) + (day < -250 || (day > -11 && day < 0) ? 0.5 : 0));
  expect(measure({ abnormal: 'market-model' }, own)).toMatchObject({ car_0_1: near(0.02), beta: near(1.5) });
  const steps = series((day) => (day < -250 || day > -11 ? 0.5 : day === -21 || day === -20 ? 0.1 : 0));
  expect(measure({}, steps)).toMatchObject({
    momentum: near(0.1),
    volatility: near(Math.sqrt((0.02 - 0.04 / 240) / 239)),
  });
});

test('factors explain the return over the risk-free rate', () => {
  const rate = (day) => (day < 0 ? 0.0001 : 0.0005);
  const factors = {
    dates: OFFSETS.map((day) => dateOfDay(DAY + day)),
    riskFree: OFFSETS.map(rate),
    returns: {
      'Mkt-RF': [...market.values()],
      SMB: OFFSETS.map((day) => (day === 5 ? null : size.get(day))),
    },
  };
  const own = series((day) => rate(day) + stock(day) - 0.4 * size.get(day));
  const choice = { windows: ['0:1', '2:5'].map(parseWindow), abnormal: 'factors', factors };
  expect(measure(choice, own, { benchmark: NO_DAYS })).toMatchObject({
    car_0_1: near(0.02),
    car_2_5: null,
    beta: null,
    reasons: [null, 'no_factors'],
  });
});

test.each([
  ['missing_price', 'benchmark', series((day) => (day === 1 ? Number.NaN : 0)), {}],
  ['prices_end', 'benchmark', series(stock, OFFSETS.slice(0, 261)), {}],
  ['no_benchmark', 'market-model', series(stock), { benchmark: NO_DAYS }],
  ['no_fit', 'market-model', series(stock, OFFSETS.slice(131)), {}],
  ['no_fit', 'market-model', series(stock), { benchmark: series(() => 0.001) }],
])('a window is empty for the reason %s', (reason, abnormal, own, more) => {
  expect(measure({ abnormal }, own, more)).toMatchObject({ car_0_1: null, vol_0_1: null, reasons: [reason] });
});

test('120 days are enough for a model', () => {
  expect(measure({ abnormal: 'market-model' }, series(stock, OFFSETS.slice(130))).car_0_1).toEqual(
    near(0.02),
  );
});

test("a plan has the target's window once, and factors need their file", () => {
  const windows = ['0:1', '2:20', '0:1'].map(parseWindow);
  expect(planOf({ windows }, 'car_2_20').windows.map(windowName)).toEqual(['car_0_1', 'car_2_20']);
  expect([planOf({}, 'car_2_20').windows, planOf({}, 'reaction')]).toEqual([[windows[1]], undefined]);
  expect(() => choiceWith({}, { abnormal: 'factors' })).toThrow('--factors');
});
