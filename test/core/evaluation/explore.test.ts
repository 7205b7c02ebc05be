import { describe, expect, test } from 'vitest';
import { compareSetups } from '../../../core/evaluation/compare.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { portfolioOf } from '../../../core/evaluation/portfolio.ts';
import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { day, panel } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

const rows = simulatedAgents({ n: 1000, edge: [0, 1, 0], mood: 0.5 });
const { evaluation } = evaluate(rows);
const changed = (change) => rows.map((row, at) => ({ ...row, ...change(row, at) }));

test("the test rows' returns change no fitted number, no choice and no earlier period", () => {
  const flipped = evaluate(changed((row, at) => at >= 800 && { return: -row.return })).evaluation;
  for (const key of ['aggregator', 'probability_aggregator', 'choice'])
    expect(flipped[key]).toEqual(evaluation[key]);
  expect(flipped.walk_forward.slice(0, 6)).toEqual(evaluation.walk_forward.slice(0, 6));
  // With the same predictions and opposite outcomes, every hit is a miss.
  const scores = ({ methods, baselines, walk_forward }) =>
    [...Object.values(methods), ...Object.values(baselines), ...walk_forward.slice(6)].map(
      (it) => it.balanced_accuracy,
    );
  expect(scores(flipped)).toEqual(scores(evaluation).map((score) => expect.closeTo(1 - score, 12)));
});

test('a period is predicted from earlier rows alone', () => {
  expect(evaluation.walk_forward.map(({ from, earlier_rows, n }) => [from, earlier_rows, n])).toEqual(
    [2, 3, 4, 5, 6, 7, 8, 9].map((tenth) => [day(10 * tenth), 100 * Math.min(tenth, 8), 100]),
  );
  const [first] = evaluate(changed((row, at) => at >= 200 && { return: -row.return })).evaluation
    .walk_forward;
  expect(first.balanced_accuracy).toBeCloseTo(1 - evaluation.walk_forward[0].balanced_accuracy, 12);
});

test('the baselines show which agent knows', () => {
  const good = Object.entries(evaluation.baselines).filter(([, it]) => it.balanced_accuracy > 0.7);
  expect(good.map(([name]) => name)).toEqual(['guidance_threshold', 'without_performance', 'without_risk']);
  const lead = evaluation.differences.find(({ against }) => against === 'without_guidance');
  expect(lead.method).toBe('probability_aggregator');
  expect(lead.interval[0]).toBeGreaterThan(0.1);
  expect(evaluation.baselines.always_up.accuracy).toBe(evaluation.periods.test.up / 200);
});

test('the dictionary is measured only when every test row has its tone', () => {
  const withTones = (last) =>
    evaluate(changed((row, at) => at < last && { dictionaryTone: Math.max(row.return, 0) })).evaluation;
  expect(withTones(1000).baselines.dictionary.balanced_accuracy).toBe(1);
  expect(withTones(999)).toMatchObject({ reasons: { no_dictionary: expect.stringContaining('1 of 200') } });
  expect(withTones(999).baselines.dictionary).toBeUndefined();
});

test('each target has the result that a study of it alone would have', () => {
  const alone = changed(({ outcomes: { tradable } }) => ({ return: tradable.value - tradable.benchmark }));
  const { method, n, balanced_accuracy, interval } = evaluate(alone).evaluation.verdict;
  expect(evaluation.targets.tradable_abnormal).toMatchObject({ method, n, balanced_accuracy, interval });
  expect(evaluation.targets.reaction.interval).toEqual(evaluation.verdict.interval);
  expect(evaluation.targets.tradable.interval).not.toEqual(interval);
});

test("only the tradable return is traded, and a row's own return never is", () => {
  const flat = changed((row) => ({ return: 0, outcomes: { tradable: row.outcomes.tradable } }));
  expect(evaluate(flat).evaluation.portfolio).toEqual(evaluation.portfolio);
  expect(evaluation.portfolio.n).toBe(200);
  expect(evaluate(changed(() => ({ ownReturn: true }))).evaluation).toMatchObject({
    portfolio: null,
    reasons: { no_portfolio: 'No row has this return from prices.' },
  });
});

describe('a portfolio worked by hand', () => {
  const trade = (date, side, value) => ({ date, side, return: value });

  test('halves, costs and idle days', () => {
    const book = [
      trade('2024-03-27', 'long', 0.04),
      trade('2024-03-27', 'long', 0),
      trade('2024-03-27', 'short', -0.02),
      trade('2024-04-01', 'short', 0.1),
      trade('2024-04-01', 'no_trade', 0.5),
    ];
    const portfolio = portfolioOf(book, 10);
    expect(portfolio).toMatchObject({ positions: 4, days: 3, days_traded: 2 });
    expect(portfolio.curve).toEqual([
      { date: '2024-03-27', gross: expect.closeTo(1.02, 12), net: expect.closeTo(1.018, 12) },
      { date: '2024-03-28', gross: expect.closeTo(1.02, 12), net: expect.closeTo(1.018, 12) },
      { date: '2024-04-01', gross: expect.closeTo(1.02 * 0.95, 12), net: expect.closeTo(1.018 * 0.949, 12) },
    ]);
    expect(portfolio.net).toEqual({
      total_return: expect.closeTo(1.018 * 0.949 - 1, 12),
      max_drawdown: expect.closeTo(0.051, 12),
      sharpe: null,
      sharpe_interval: null,
    });
  });

  test('the Sharpe ratio of ten days at 2% and 0 in turn', () => {
    const dates = [4, 5, 6, 7, 8, 11, 12, 13, 14, 15].map(
      (date) => `2024-03-${String(date).padStart(2, '0')}`,
    );
    const { gross } = portfolioOf(
      dates.map((date, at) => trade(date, 'long', at % 2 ? 0 : 0.04)),
      0,
    );
    expect(gross.sharpe).toBeCloseTo(Math.sqrt((252 * 9) / 10), 8);
  });

  test('a ruin is final', () => {
    const { net } = portfolioOf([trade('2024-03-04', 'short', 3), trade('2024-03-05', 'short', 3)], 0);
    expect(net).toMatchObject({ total_return: -1, max_drawdown: 1 });
  });
});

test('live predictions are measured as they were stored, on their own target', () => {
  const live = changed(
    (row, at) =>
      at >= 880 && {
        live: { target: 'tradable', up: row.outcomes.tradable.value > 0 },
        ...(at >= 990 && { outcomes: {} }),
      },
  );
  expect(evaluate(live).evaluation.live).toMatchObject([
    { target: 'tradable', predictions: 120, n: 110, from: day(88), to: day(98), balanced_accuracy: 1 },
  ]);
  expect(evaluation.live).toEqual([]);
});

test("the panel's release date is its newest model's, and unknown unless all are known", () => {
  const around = (model_released) => evaluate(rows, { ...DEFAULT_SETTINGS, model_released }).evaluation;
  const { verdict, model_release } = around({ performance: day(0), guidance: day(84), risk: day(82) });
  expect(verdict).toMatchObject({ model_released: day(84), predating_model: 50 });
  expect(model_release.map(({ method, before, after }) => [method, before.n, after.n])).toEqual([
    [verdict.method, 50, 150],
    ['performance', 0, 200],
    ['guidance', 50, 150],
    ['risk', 30, 170],
  ]);
  expect(around({ risk: day(82) }).verdict.predating_model).toBeNull();
});

describe('two set-ups', () => {
  const blind = changed((row) => ({ judgments: { ...row.judgments, guidance: panel('000').guidance } }));
  const compare = (a, b) => compareSetups({ name: 'a', rows: a }, { name: 'b', rows: b });

  test("meet on A's returns, whatever the order of their rows", () => {
    const { verdict, methods, rows: counts } = compare(blind, changed(() => ({ return: 9 })).toReversed());
    expect([verdict.outcome, counts]).toEqual(['b_better', { shared: 1000, other_return: 1000 }]);
    expect(methods.chosen.b).toBe(evaluation.verdict.balanced_accuracy);
    expect(methods.risk).toMatchObject({ difference: 0, interval: [0, 0] });
    expect(compare(rows, blind).verdict.outcome).toBe('a_better');
    expect(compare(rows, rows).verdict.outcome).toBe('indistinguishable');
  });

  test('use only the rows that they share, and refuse what cannot be paired', () => {
    expect(compare(rows, rows.slice(500))).toMatchObject({
      verdict: { outcome: 'inconclusive' },
      split: { test: 100 },
    });
    expect(() =>
      compare(
        rows,
        changed(() => ({ ticker: 'OTHER' })),
      ),
    ).toThrow('no scored row with the same id');
    expect(() => compare(rows, [rows[0], rows[0]])).toThrow('b has the id "row-0" twice');
  });
});
