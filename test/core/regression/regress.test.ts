import { inverse, Matrix } from 'ml-matrix';
import { describe, expect, test } from 'vitest';
import { daysSpanned } from '../../../core/regression/observations.ts';
import { falseClaims, fitted, simulatedPanel } from '../../support/simulated-panel.ts';

/** Unbalanced, and with some firms twice on a date. */
const rows = simulatedPanel({ firms: 14, years: 3, window: 1 })
  .filter((_, at) => at % 7 !== 3)
  .map((row, at) => ({ ...row, return_date: `${row.return_date.slice(0, 5)}0${(at % 6) + 1}-15` }));
const withColumn = (name, cellOf) => rows.map((row, at) => ({ ...row, [name]: cellOf(row, at) }));

/** The textbook's sandwich, with a dummy for every value of an effect but its first. */
function withDummies(terms, effects) {
  const levels = effects.map((effect) => [...new Set(rows.map((row) => row[effect]))].slice(1));
  const dummies = (row) =>
    effects.flatMap((effect, at) => levels[at].map((level) => +(row[effect] === level)));
  const x = new Matrix(rows.map((row) => [...terms.map((term) => row[term]), 1, ...dummies(row)]));
  const y = Matrix.columnVector(rows.map((row) => row.car));
  const bread = inverse(x.transpose().mmul(x));
  const estimates = bread.mmul(x.transpose()).mmul(y);
  const scores = x.clone().mulColumnVector(Matrix.sub(y, x.mmul(estimates)));
  const variance = (keyOf) => {
    const keys = [...new Set(rows.map(keyOf))];
    const sums = new Matrix(keys.map((key) => rows.map((row) => +(keyOf(row) === key)))).mmul(scores);
    const factor = ((keys.length / (keys.length - 1)) * (x.rows - 1)) / (x.rows - x.columns);
    return bread.mmul(sums.transpose()).mmul(sums).mmul(bread).mul(factor);
  };
  const twoWay = variance((row) => row.ticker)
    .add(variance((row) => row.return_date))
    .sub(variance((row) => row.ticker + row.return_date));
  return (at) => ({
    estimate: expect.closeTo(estimates.get(at, 0), 11),
    standard_error: expect.closeTo(Math.sqrt(twoWay.get(at, at)), 11),
  });
}

test.each([[[]], [['ticker']], [['ticker', 'return_date']]])('absorbing %j equals dummies', (effects) => {
  const expected = withDummies(['score', 'size'], effects);
  const model = fitted(`car ~ score + size${effects.length > 0 ? `|${effects.join('+')}` : ''}`, rows);
  expect(model.coefficients).toMatchObject({ score: expected(0), size: expected(1) });
  expect(model.coefficients.intercept).toEqual(
    effects.length > 0 ? undefined : expect.objectContaining(expected(2)),
  );
});

test("a test and an interval take Student's t with the fewer clusters less one", () => {
  const { estimate, standard_error, t, degrees_of_freedom, interval } = fitted('car ~ score', rows)
    .coefficients.score;
  expect([t, degrees_of_freedom]).toEqual([estimate / standard_error, 13]);
  expect((interval[1] - estimate) / standard_error).toBeCloseTo(2.160369, 5);
  const shifted = withColumn('car', (row) => row.car - interval[0] * row.score);
  expect(fitted('car ~ score', shifted).coefficients.score.p).toBeCloseTo(0.05, 8);
});

test('with no term, the intercept is the mean', () => {
  const mean = rows.reduce((sum, row) => sum + row.car, 0) / rows.length;
  expect(fitted('car ~ 1', rows).coefficients.intercept).toMatchObject(withDummies([], [])(0));
  expect(fitted('car ~ 1', rows).coefficients.intercept.estimate).toBeCloseTo(mean, 12);
});

test("a term's unit and origin change nothing else", () => {
  const huge = withColumn('size', (row) => 1e12 + row.size * 1e9);
  const [plain, scaled] = [rows, huge].map((each) => fitted('car ~ score + size | ticker + year', each));
  expect(scaled.coefficients.size.t).toBeCloseTo(plain.coefficients.size.t, 8);
  expect(scaled.coefficients.score.estimate).toBeCloseTo(plain.coefficients.score.estimate, 12);
});

test('effects that only a long chain of rows connects are absorbed', () => {
  const chain = simulatedPanel({ firms: 300, years: 1, window: 1 }).map((row, at) => {
    const period = Math.floor(at / 4) + (at % 2);
    return { ...row, period, car: 3 * row.score + period ** 2 / 1000 + row.car / 10 };
  });
  expect(fitted('car ~ score | ticker + period', chain).coefficients.score.estimate).toBeCloseTo(3, 3);
});

test('rows that lack a value are counted and left out', () => {
  const lacking = [
    { ...rows[0], score: null, year: null },
    { ...rows[1], ticker: null },
    { ...rows[2], size: null },
  ];
  const model = fitted('car ~ score | year', [...lacking, ...rows]);
  expect(model).toMatchObject({ n: rows.length + 1, left_out: 2, missing: { score: 1, year: 1, ticker: 1 } });
  expect(model.coefficients).toEqual(fitted('car ~ score | year', [rows[2], ...rows]).coefficients);
});

test.each([
  [
    'car ~ score + year_n + size + z',
    (row) => 1 + row.score - 2 * row.size,
    'z is collinear with score and size;',
  ],
  ['car ~ score + z | ticker', (row) => row.score + row.ticker.length, 'z is collinear with score;'],
  [
    'car ~ z | ticker + year',
    (row) => row.ticker.length / 3 + row.year / 7,
    'z is absorbed by the fixed effects (ticker, year)',
  ],
  ['car ~ z', () => 0.1, 'z is the same in every row'],
  ['z ~ score', () => 0, 'z is the same in every row'],
  ['car ~ z', (row) => row.car * 100, 'give car exactly'],
  ['car ~ score | z', (_, at) => at, 'coefficients, with those of the fixed effects'],
  ['car ~ z', (_, at) => at * 1e200, 'too large'],
])('%s has no coefficient when it cannot be fitted', (formula, cellOf, problem) => {
  const model = fitted(
    formula,
    withColumn('z', cellOf).map((row) => ({ ...row, year_n: +row.year })),
  );
  expect(model).toMatchObject({ problem: expect.stringContaining(problem), r_squared: null });
  expect(model.coefficients).toEqual({});
});

test('too few clusters give an estimate and no error', () => {
  const { coefficients, notes } = fitted(
    'car ~ score',
    rows.filter(({ ticker }) => ticker.length === 2 && ticker !== 'T0'),
  );
  expect(coefficients.score).toMatchObject({ estimate: expect.any(Number), standard_error: null, p: null });
  expect(notes).toEqual([expect.stringMatching(/^Too few clusters.*9 tickers/)]);
});

test('a term that marks one firm is not tested', () => {
  const { coefficients, notes } = fitted(
    'car ~ score + z',
    withColumn('z', (row) => +(row.ticker === 'T3')),
  );
  expect([coefficients.z.p, coefficients.score.p]).toEqual([null, expect.any(Number)]);
  expect(notes.at(-1)).toMatch(/\bz\b/);
});

test('a variance that is not positive is named', () => {
  const board = Array.from({ length: 144 }, (_, at) => {
    const [firm, day] = [at % 12, Math.floor(at / 12)];
    return { ticker: `T${firm}`, return_date: `2020-01-${day + 10}`, car: (-1) ** (firm + day) };
  });
  const { coefficients, notes } = fitted('car ~ 1', board);
  expect(coefficients.intercept).toMatchObject({ standard_error: null, t: null, interval: null });
  expect(notes.at(-1)).toBe(
    'The clustered variance of intercept is not positive, so it has no standard error.',
  );
});

describe('windows that overlap', () => {
  const panel = simulatedPanel({ mood: 1 });

  test('are known by their names', () => {
    const names = ['car_2_61', 'vol_m5_m1', 'car_m1_1', 'car_0_0', 'return', 'car_share'];
    expect(names.map(daysSpanned)).toEqual([60, 5, 3, 1, 1, 1]);
  });

  test('leave the standard error alone, and are tested by a wider one', () => {
    const [short, long] = [1, 60].map((days) => fitted('car ~ score', panel, days).coefficients.score);
    expect([short.overlap_standard_error, long.standard_error]).toEqual([null, short.standard_error]);
    expect(long.overlap_standard_error).toBeGreaterThan(long.standard_error);
    expect(long.t).toBe(long.estimate / long.overlap_standard_error);
  });

  test('seldom give a signal that is not there, where clusters alone often do', () => {
    const { tested, claimed, byTwoWayError } = falseClaims('car ~ score', { firms: 20, mood: 1 }, 100);
    expect(tested).toBe(1);
    expect(claimed).toBeLessThanOrEqual(0.07);
    expect(byTwoWayError).toBeGreaterThan(0.2);
  });

  test('still show a signal that is there', () => {
    const telling = simulatedPanel().map((row) => ({ ...row, car: row.car + 0.03 * row.score }));
    expect(fitted('car ~ score | ticker', telling, 60).coefficients.score.p).toBeLessThan(0.01);
  });

  test('are not tested in a short period, even with one stray early row', () => {
    const year = [
      { ...panel[0], return_date: '1990-01-02' },
      ...panel.filter((row) => row.return_date < '2012-09'),
    ];
    const { coefficients, notes } = fitted('car ~ score', year, 60);
    expect(coefficients.score).toMatchObject({ standard_error: expect.any(Number), p: null });
    expect(notes).toContainEqual(expect.stringContaining('too short to test score'));
  });
});
