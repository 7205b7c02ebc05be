import { DomUtils, parseDocument } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { PAPER_FEATURES } from '../../../core/aggregator/features.ts';
import { confidenceVote, majorityVote } from '../../../core/aggregator/votes.ts';
import { compareSetups } from '../../../core/evaluation/compare.ts';
import { estimatesOf } from '../../../core/evaluation/estimate.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { patternOf, regimeOf } from '../../../core/evaluation/groups.ts';
import { settingsFrom } from '../../../core/evaluation/settings.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { renderReport } from '../../../core/report/page/report.ts';
import { resultTables } from '../../../core/report/tables.ts';
import { renderSummary, renderTables } from '../../../core/report/terminal.ts';
import { panel, runFacts } from '../../support/judged-rows.ts';
import { simulatedAgents, withExtras } from '../../support/simulated-agents.ts';

const ABSENT = {
  label: 'neutral',
  confidence: 0,
  rationale: '',
  confidenceSource: 'absent',
  probabilities: {},
};
const plain = simulatedAgents({ n: 400, perDay: 4 });
const before = evaluate(plain).evaluation;
const textOf = (results) => DomUtils.textContent(parseDocument(renderReport(results)));

describe('a panel with a measure, a judge and an overall agent', () => {
  const rows = withExtras(plain, (row, at) => ({
    climate_score: at % 10 === 9 ? null : Number(row.return > 0),
    '<i>size</i>': at % 7,
  })).map((row, at) => ({
    ...row,
    baselines: { judge: at % 4 === 0 ? null : row.return > 0 ? 'positive' : 'neutral', overall: 'positive' },
  }));
  const facts = runFacts({}, [...PAPER_AGENTS, 'climate', 'judge', 'overall']);
  Object.assign(facts.setup.agents.climate, { labels: ['passing', 'central'], reads: 'answers' });
  for (const baseline of ['judge', 'overall']) facts.setup.agents[baseline].baseline = baseline;
  const released = {
    performance: '2020-01-01',
    guidance: '2020-01-01',
    risk: '2020-01-01',
    climate: '2021-01-01',
  };
  const study = evaluate(rows, settingsFrom({ model_released: released }));
  const { evaluation } = study;

  test("adds two rows to Table 1, and moves none of the paper's figures", () => {
    const [[first, ...rest], [earlier, ...others]] = [resultTables(evaluation), resultTables(before)];
    expect(first.rows.filter(([name]) => !/^(Judge|Overall) agent$/.test(name))).toEqual(earlier.rows);
    expect(first.rows).toContainEqual(['Judge agent', '1.000', '1.000', '1.000']);
    expect(rest).toEqual(others);
    expect(evaluation.methods).toMatchObject(before.methods);
    expect(before).not.toHaveProperty('combined_aggregator');
  });

  test("sets each against the paper's aggregator and the chosen one", () => {
    const against = (rival) => evaluation.differences.filter((each) => each.against === rival);
    expect(against('judge').map(({ method, n }) => [method, n])).toEqual([
      ['aggregator', 60],
      ['combined_aggregator', 60],
    ]);
    const { balanced_accuracy, interval } = before.methods.aggregator;
    expect(against('overall')[0]).toMatchObject({
      difference: expect.closeTo(balanced_accuracy - 0.5, 12),
      interval: interval.map((end) => expect.closeTo(end - 0.5, 12)),
    });
    const printed = renderTables(evaluation, facts);
    expect(printed).toMatch(/less the judge agent's is -0\.\d+ on 60 test rows \(paired 95% interval/);
    expect(printed).toContain('Judge agent: measured on the 60 test rows where it has a view.');
  });

  test('the other parts follow the combined aggregator', () => {
    expect(evaluation.verdict).toMatchObject({ method: 'combined_aggregator', model_released: '2021-01-01' });
    expect(evaluation.walk_forward[3].method).toBe('combined_aggregator');
    expect(evaluation.probabilities.combined_aggregator.auc).toBeGreaterThan(0.95);
    expect(compareSetups({ name: 'a', rows: plain }, { name: 'b', rows }).methods.chosen.b).toBe(
      evaluation.verdict.balanced_accuracy,
    );
  });

  test('the report and the summary tell the kinds apart', () => {
    const text = textOf({ facts, rows, study });
    for (const words of [
      'six agents, with 3 voters among them',
      'Combined aggregator: coefficients',
      'Beside the voters it reads <i>size</i>, climate_score',
      'climate_score missing, adds',
      "A measure with the labels passing, central; reads management's answers",
      'come from the combined aggregator',
    ])
      expect(text).toContain(words);
    expect(text).not.toContain('The panel is');
    const summary = renderSummary(facts, rows);
    expect(summary).toContain('1,200 judgments by the voters');
    expect(summary).toContain('The climate agent has no view on 40 of 400 scored rows.');
  });

  test('measures alone can predict', () => {
    const { verdict } = evaluate(rows.map((row) => ({ ...row, judgments: {} }))).evaluation;
    expect(verdict.method).toBe('combined_aggregator');
    expect(verdict.balanced_accuracy).toBeGreaterThan(0.9);
  });
});

describe('a voter without a view', () => {
  test('is in no vote, count, regime or pattern', () => {
    const judgments = { ...panel('0+0'), performance: ABSENT, risk: ABSENT };
    expect([majorityVote(judgments), confidenceVote(judgments), regimeOf(judgments)]).toEqual([
      true,
      true,
      'agreement',
    ]);
    expect(PAPER_FEATURES.values(Object.values(judgments))).toEqual([
      0,
      1,
      0,
      Number.NaN,
      0.6,
      Number.NaN,
      1,
      1,
      0,
      0,
      1,
      0,
      0,
      1,
      0,
    ]);
    expect(patternOf({ risk: ABSENT })).toBe('other');
  });

  test('is measured on its own rows, counted, and never shown as neutral', () => {
    const rows = plain.map((row, at) =>
      at % 8 < 4 ? row : { ...row, judgments: { ...row.judgments, risk: ABSENT } },
    );
    const study = evaluate(rows);
    const own = rows.slice(320).filter((row) => row.judgments.risk !== ABSENT);
    const { risk } = estimatesOf(
      own.map((row) => ({ returnDate: row.returnDate, up: row.return > 0 })),
      { risk: own.map((row) => row.judgments.risk.label === 'positive') },
    );
    expect(study.evaluation.methods.risk).toEqual({ ...risk, n: 40 });
    expect(study.evaluation.baselines.risk_threshold.n).toBe(40);
    const papers = { intercept: 0, terms: [{ feature: 'neutral_count', mean: 0, scale: 1, coefficient: 1 }] };
    for (const aggregator of [study.aggregator, papers, null])
      expect(contributionsOf(aggregator, rows[4].judgments).risk).toBe(0);
    const text = textOf({ facts: runFacts(), rows, study });
    expect(text).toContain('The risk agent has no view on 200 of 400 scored rows.');
    expect(text).toContain('All with a view agree');
    expect(text).not.toContain('All three agree');
    expect(text).toContain('RiskNo view');
    expect(text).not.toMatch(/Risk neutral\s+0\.00/);
  });
});

test('a trained threshold finds what a dictionary that always says up hides, if the settings ask', () => {
  const rows = plain.map((row) => ({ ...row, dictionaryTone: row.return > 0 ? 0.6 : 0.2 }));
  const { baselines } = evaluate(rows, settingsFrom({}, { dictionary_threshold: true })).evaluation;
  expect([baselines.dictionary.balanced_accuracy, baselines.dictionary_threshold.balanced_accuracy]).toEqual([
    0.5, 1,
  ]);
  expect(evaluate(rows, settingsFrom({})).evaluation.baselines).not.toHaveProperty('dictionary_threshold');
});
