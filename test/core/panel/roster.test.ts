import { expect, test } from 'vitest';
import { absentJudgment, answersOf, baselinesOf, PAPER_ROSTER, scoreOf } from '../../../core/panel/roster.ts';
import { ownNamer } from '../../../core/report/own-columns.ts';

const [VOTER] = PAPER_ROSTER;
const MEASURE = { agent: 'climate', kind: 'measure', labels: ['absent', 'passing', 'central'] };
const JUDGE = { ...VOTER, agent: 'judge', kind: 'baseline' };
const said = (label, probabilities = {}) => ({
  label,
  confidence: 0.6,
  confidenceSource: 'stated',
  probabilities,
});

test.each([
  [VOTER, said('positive', { positive: 0.6, neutral: 0.3, negative: 0.1 }), 0.5],
  [VOTER, said('negative', { positive: null, neutral: 0.3, negative: 0.6 }), -0.6],
  [MEASURE, said('absent', { absent: 0.6, passing: 0.2, central: 0.2 }), 0.3],
  [MEASURE, said('passing', { absent: null, passing: null, central: null }), 0.5],
])('score %#', (panelist, answer, score) => {
  expect(scoreOf(panelist, answer)).toBeCloseTo(score, 12);
});

test('a placeholder has no score and no label, and its row is scored all the same', () => {
  const roster = [VOTER, MEASURE, JUDGE];
  const violation = { ...absentJudgment(), confidenceSource: 'violation' };
  expect(answersOf(roster, { performance: null, climate: null })).toBeNull();
  const answers = answersOf(roster, { judge: violation, climate: null, performance: null });
  expect(Object.keys(answers.judgments)).toEqual(['performance']);
  expect([scoreOf(VOTER, answers.judgments.performance), scoreOf(MEASURE, answers.others.climate)]).toEqual([
    null,
    null,
  ]);
  expect(baselinesOf(roster, answers)).toEqual({ judge: null });
});

test("an input's column keeps its name unless a reader would take it for one of ours", () => {
  const headers = ['gvkey', 'Climate Score', 'flags', 'flags_input', 'old_confidence_source', 'baseline'];
  expect(headers.map(ownNamer([VOTER, MEASURE]))).toEqual([
    'gvkey',
    ...headers.slice(1).map((header) => `${header}_input`),
  ]);
});
