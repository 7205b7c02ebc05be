import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { predict } from '../../../core/aggregator/predict.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { renderExploration, renderTables } from '../../../core/report/terminal.ts';
import { day, panel, scoredRow, simulatedRows } from '../../support/judged-rows.ts';

/** Guidance is always right, performance always wrong, and risk always negative. */
function plainRows(n = 40) {
  return Array.from({ length: n }, (_, at) =>
    at % 2 ? scoredRow(at, panel('-+-'), 0.02) : scoredRow(at, panel('+--'), -0.02),
  );
}

describe('a case worked by hand', () => {
  const { evaluation } = evaluate(plainRows());

  test('Table 1', () => {
    expect(evaluation.split).toEqual({ train: 24, dev: 8, test: 8 });
    expect(evaluation.periods.test).toEqual({ from: day(32), to: day(39), up: 4 });
    expect(
      Object.entries(evaluation.methods).map(([name, it]) => [name, it.n, it.balanced_accuracy]),
    ).toEqual([
      ['finbert', 8, 0.5],
      ['performance', 8, 0],
      ['guidance', 8, 1],
      ['risk', 8, 0.5],
      ['majority_vote', 8, 0.5],
      ['confidence_vote', 8, 0.5],
      ['aggregator', 8, 1],
      ['probability_aggregator', 8, 1],
    ]);
  });

  test('a tie between values of C goes to the smallest', () => {
    expect(evaluation.aggregator.tuning.map((trial) => trial.balanced_accuracy)).toEqual([1, 1, 1, 1, 1, 1]);
    expect(evaluation.aggregator.c).toBe(0.001);
  });

  test("a tie between the aggregators goes to the paper's", () => {
    const balanced_accuracy = { aggregator: 1, probability_aggregator: 1 };
    expect(evaluation.choice).toEqual({ method: 'aggregator', n: 8, balanced_accuracy });
  });

  test('Tables 2 and 3, with the reason for each missing figure', () => {
    expect(evaluation.regimes.split).toEqual({ n: 8, majority_vote: 0.5, aggregator: 1, reason: null });
    expect(evaluation.regimes.agreement).toEqual({
      n: 0,
      majority_vote: null,
      aggregator: null,
      reason: 'There are no test rows.',
    });
    expect(evaluation.patterns.other).toMatchObject({
      n: 4,
      aggregator: null,
      reason: expect.stringContaining('all 4 test rows are of one class (up)'),
      examples: ['row-37', 'row-39'].map((id) => ({
        id,
        majority_vote_correct: false,
        aggregator_correct: true,
      })),
    });
  });
});

describe('what the fit may see', () => {
  const rows = simulatedRows(300);
  const study = evaluate(rows);
  const changing = (sample, change) =>
    rows.map((row, at) => (study.samples[at] === sample ? { ...row, ...change } : row));

  test('test rows influence nothing that is fitted', () => {
    const changed = evaluate(changing('test', { return: 0.5, judgments: panel('---') }));
    expect(changed.aggregator).toEqual(study.aggregator);
    expect(changed.evaluation.aggregator).toEqual(study.evaluation.aggregator);
    expect(changed.evaluation.methods).not.toEqual(study.evaluation.methods);
  });

  test('development rows choose C and are not fitted', () => {
    const blind = (judgments) => evaluate(changing('dev', { judgments })).evaluation.aggregator;
    expect(blind(panel('+++')).c).toBe(0.001);
    expect(blind(panel('+++'))).toEqual(blind(panel('---', [0.1, 0.1, 0.2])));
  });

  test('the best C on the development rows wins', () => {
    const { c, tuning } = study.evaluation.aggregator;
    const best = Math.max(...tuning.map((trial) => trial.balanced_accuracy));
    expect(new Set(tuning.map((trial) => trial.balanced_accuracy)).size).toBeGreaterThan(1);
    expect(c).toBe(tuning.find((trial) => trial.balanced_accuracy === best).c);
  });

  test('the aggregator, stored as JSON, gives the reported accuracy', () => {
    const stored = JSON.parse(JSON.stringify(study.aggregator));
    const tested = rows.filter((_, at) => study.samples[at] === 'test');
    const hits = tested.filter((row) => predict(stored, row.judgments).up === row.return > 0);
    expect(study.evaluation.methods[study.evaluation.choice.method].accuracy).toBe(
      hits.length / tested.length,
    );
  });
});

describe('too little to go on', () => {
  const changed = (change) => plainRows().map((row, at) => ({ ...row, ...change(at) }));

  test.each([
    ['29 rows', plainRows(29), 'at least 30 rows with a return, and there are 29'],
    ['no returns', changed(() => ({ return: null })), 'and there are 0'],
    ['one class', changed(() => ({ return: 0.1 })), 'all 24 training rows are of one class (up)'],
    ['one class late', changed((at) => (at > 23 ? { return: 0 } : {})), 'all 8 development rows are of one'],
    ['one date', changed(() => ({ returnDate: day(0) })), 'returns on more dates'],
  ])('%s: no model, and a reason', (_, rows, reason) => {
    const { aggregator, evaluation } = evaluate(rows);
    expect([aggregator, evaluation.aggregator, evaluation.methods.aggregator]).toEqual([
      null,
      null,
      undefined,
    ]);
    expect(evaluation.reasons.no_aggregator).toContain(reason);
  });

  test('30 rows train a model, and 200 test rows are enough', () => {
    expect(evaluate(plainRows(30)).aggregator).not.toBeNull();
    expect(evaluate(plainRows(995)).evaluation.reasons.too_few_test_rows).toContain(
      '199 test rows are too few',
    );
    expect(evaluate(plainRows(1000)).evaluation.reasons.too_few_test_rows).toBeNull();
  });

  test('an empty test part leaves a model and no figures', () => {
    const { aggregator, evaluation } = evaluate(changed((at) => ({ returnDate: day(Math.min(at, 30)) })));
    expect(aggregator).not.toBeNull();
    expect(evaluation.methods).toEqual({});
    expect(evaluation.reasons.too_few_test_rows).toContain('too few dates');
  });

  test('FinBERT is compared only on rows that all methods share', () => {
    const { evaluation } = evaluate(changed((at) => (at === 39 ? { finbertLabel: null } : {})));
    expect(evaluation.methods.finbert).toBeUndefined();
    expect(evaluation.reasons.no_finbert).toContain('1 of 8 test rows');
    expect(Object.values(evaluation.methods_on_finbert_rows).map(({ n }) => n)).toEqual(Array(8).fill(7));
  });
});

describe('any rows', () => {
  const signs = fc.array(fc.constantFrom('+', '0', '-'), { minLength: 3, maxLength: 3 });
  const confidences = fc.array(fc.constantFrom(0, 1e-300, 0.1, 0.7, 0.8, 0.9, 1), {
    minLength: 3,
    maxLength: 3,
  });
  const draw = fc.tuple(signs, confidences, fc.constantFrom(null, 0, 0.01, 0.2, -0.03), fc.nat(25));
  const anyRows = fc
    .array(draw, { maxLength: 90, size: 'max' })
    .map((draws) =>
      draws.map(([labels, weights, value, date], at) =>
        scoredRow(at, panel(labels, weights), value, { returnDate: day(date) }),
      ),
    );
  const holds = (check) => fc.assert(fc.property(anyRows, check), { seed: 11, numRuns: 40 });

  test('give the same study, to the last bit, in reverse', () => {
    holds((rows) => {
      const backwards = evaluate(rows.toReversed());
      expect({ ...backwards, samples: backwards.samples.toReversed() }).toEqual(evaluate(rows));
    });
  });

  test('give no NaN, and each test row is in one regime and one pattern', () => {
    holds((rows) => {
      const { evaluation } = evaluate(rows);
      JSON.stringify(evaluation, (_, value) => {
        if (typeof value === 'number') expect(Number.isFinite(value)).toBe(true);
        return value;
      });
      expect(renderTables(evaluation) + renderExploration(evaluation)).not.toMatch(/NaN|undefined|null/);
      for (const groups of [evaluation.regimes, evaluation.patterns]) {
        expect(Object.values(groups).reduce((sum, { n }) => sum + n, 0)).toBe(evaluation.split.test);
      }
    });
  });
});
