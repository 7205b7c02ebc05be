// `evaluate` on simulated judgments with every column: probabilities, three targets, benchmarks.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';
import { expect, test } from 'vitest';
import { LABELS } from '../../core/judgment/judgment.ts';
import { nextTradingDay } from '../../core/market/calendar.ts';
import { PAPER_AGENTS, panelOf } from '../../core/panel/panel.ts';
import { judgmentColumns } from '../../core/report/columns.ts';
import { scratchFolder } from '../support/cli.ts';
import { report, timed } from './measure.ts';

const TRADING_DAYS = 1760;

const generator = mersenne(1);
const noise = () => uniformFloat64(generator) - uniformFloat64(generator);

function judgmentOf(edge) {
  const weights = [edge + noise(), noise(), noise() - edge].map((logit) => Math.exp(2 * logit));
  const [positive, neutral, negative] = weights.map(
    (weight) => weight / (weights[0] + weights[1] + weights[2]),
  );
  return {
    label: LABELS[weights.indexOf(Math.max(...weights))],
    confidence: Math.max(positive, neutral, negative),
    confidenceSource: 'logprobs',
    probabilities: { positive, neutral, negative },
  };
}

function rowOn(date, at) {
  const edge = noise() / 2;
  const outcome = () => ({ date, value: (edge + noise()) / 20, benchmark: noise() / 50, reason: null });
  const outcomes = { reaction: outcome(), following: outcome(), tradable: outcome() };
  return {
    id: `row-${at}`,
    ticker: `T${at % 500}`,
    releasedAt: Date.parse(`${date}T12:00:00Z`),
    items: [],
    flags: [],
    returnDate: date,
    return: outcomes.reaction.value,
    outcomes,
    judgments: panelOf(PAPER_AGENTS, () => judgmentOf(edge)),
    finbertLabel: judgmentOf(edge).label,
    dictionaryTone: noise(),
  };
}

function writeJudgments(path, n) {
  const columns = judgmentColumns('reaction', {
    cost_bps: 10,
    model_released: panelOf(PAPER_AGENTS, () => '2024-03-01'),
  });
  writeFileSync(path, `${columns.map(([name]) => name)}\n`);
  for (let day = 1, date = '2018-01-02', at = 0; at < n; day++, date = nextTradingDay(date)) {
    let lines = '';
    for (; at < (n * day) / TRADING_DAYS; at++) {
      const row = rowOn(date, at);
      lines += `${columns.map(([, cell]) => cell(row, at))}\n`;
    }
    appendFileSync(path, lines);
  }
}

test.each([18_420, 200_000])('evaluate on %i rows', async (count) => {
  const path = join(scratchFolder(), 'judgments.csv');
  writeJudgments(path, count);
  const { stdout, seconds, megabytes } = await timed(['evaluate', '--judgments', path, '--json']);
  const { rows, portfolio } = JSON.parse(stdout);
  expect([rows.labelled, Boolean(portfolio)]).toEqual([count, true]);
  report('evaluate', { rows: count, seconds, megabytes });
});
