import { DomUtils, parseDocument } from 'htmlparser2';
import { describe, expect, test } from 'vitest';
import { compareSetups } from '../../../core/evaluation/compare.ts';
import { evaluate } from '../../../core/evaluation/evaluate.ts';
import { settingsFrom } from '../../../core/evaluation/settings.ts';
import { renderReport } from '../../../core/report/page/report.ts';
import { resultTables } from '../../../core/report/tables.ts';
import { agentsFor, runFacts } from '../../support/judged-rows.ts';
import { simulatedAgents } from '../../support/simulated-agents.ts';

const rowsOf = (agents) => simulatedAgents({ n: 200, perDay: 4, agents, edge: [1] });

describe.each([
  {
    agents: ['legal'],
    names: ['Legal'],
    size: 'one agent.',
    regimes: ['One agent alone'],
    patterns: [],
  },
  {
    agents: ['risk', 'performance'],
    names: ['Risk', 'Performance'],
    size: 'two agents.',
    regimes: ['Both agree', 'High conflict'],
    patterns: ['Growth with risk'],
  },
  {
    agents: ['legal', 'guidance', 'risk', 'climate_risk'],
    names: ['Legal', 'Guidance', 'Risk', 'Climate risk'],
    size: 'four agents.',
    regimes: ['All four agree', 'Most agree', 'High conflict'],
    patterns: [],
  },
  {
    agents: agentsFor(5),
    names: ['Performance', 'Guidance', 'Risk', 'Climate risk', 'Legal'],
    size: 'five agents.',
    regimes: ['All five agree', 'Most agree', 'High conflict'],
    patterns: ['Beat, weak guidance', 'Growth with risk'],
  },
])('a panel of $size', ({ agents, names, size, regimes, patterns }) => {
  const rows = rowsOf(agents);
  const released = Object.fromEntries(agents.map((agent, at) => [agent, `2022-02-1${at}`]));
  const study = evaluate(rows, settingsFrom({ model_released: released }));
  const { evaluation } = study;

  test('is fitted and measured agent by agent', () => {
    expect(study.aggregator.agents).toEqual(agents);
    expect(Object.keys(evaluation.aggregator.coefficients)).toHaveLength(3 * agents.length + 6);
    const weights = agents.map(
      (agent) => evaluation.probability_aggregator.coefficients[`${agent}_log_odds`],
    );
    expect(weights[0]).toBeGreaterThan(Math.max(0, ...weights.slice(1)));
    expect(Object.keys(evaluation.baselines)).toEqual([
      'always_up',
      ...agents.map((agent) => `${agent}_threshold`),
      ...(agents.length > 1 ? agents.map((agent) => `without_${agent}`) : []),
    ]);
    expect(evaluation.verdict.model_released).toBe(released[agents.at(-1)]);
    expect(evaluation.model_release.slice(1).map(({ method }) => method)).toEqual(agents);
  });

  test('has tables of its own agents and of the groups that it can form', () => {
    const [methods, byRegime, byPattern] = resultTables(evaluation).map((table) => table.rows);
    const agentRows = names.map((name) => `${name} agent`);
    expect(methods.map(([name]) => name)).toEqual([
      'FinBERT',
      ...agentRows,
      'Majority vote',
      'Confidence vote',
      'Aggregator',
    ]);
    expect(byRegime.map(([name]) => name)).toEqual(regimes);
    expect(byPattern.map(([name]) => name)).toEqual([...patterns, 'Routine', 'The rest']);
    for (const groups of [byRegime, byPattern])
      expect(groups.reduce((sum, [, n]) => sum + Number(n), 0)).toBe(40);
  });

  test('has a report that speaks of it alone', () => {
    const text = DomUtils.textContent(
      parseDocument(renderReport({ facts: runFacts({}, agents), rows, study })),
    );
    expect(text).toContain(`200 disclosures judged by ${size}`);
    expect(text).toContain(`${(200 * agents.length).toLocaleString('en-US')} judgments`);
    expect(text).toContain(`The panel is ${agents.join(', ')}.`);
    for (const name of names) expect(text).toContain(`${name}, trained`);
    expect(text.match(/ · adds /g)).toHaveLength(10 * agents.length);
    expect(text).not.toMatch(/three|2-1 split|undefined|NaN/);
  });
});

test("the paper's panel is stored and printed without a list of agents", () => {
  const { aggregator, evaluation } = evaluate(rowsOf(agentsFor(3)));
  expect(['agents' in aggregator, 'agents' in evaluation]).toEqual([false, false]);
});

test('two different panels are compared on the methods that they share', () => {
  const rows = rowsOf(['legal', 'risk']);
  const alone = rows.map((row) => ({ ...row, judgments: { risk: row.judgments.risk } }));
  const { methods } = compareSetups({ name: 'a', rows }, { name: 'b', rows: alone });
  expect([methods.legal, methods.risk.difference]).toEqual([undefined, 0]);
  expect(methods.chosen.difference).toBeLessThan(-0.1);
});
