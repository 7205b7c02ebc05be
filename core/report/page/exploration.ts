import type { Evaluation } from '../../evaluation/evaluation.ts';
import { type Block, uncertaintyBlocks } from '../exploratory-blocks.ts';
import type { RunFacts } from '../run-facts.ts';
import { liveTable, noPortfolioStatement, portfolioTable, targetTable } from '../trading-tables.ts';
import { statement, table } from './blocks.ts';
import { calibrationChart, methodsChart, portfolioChart, regimesChart, timeChart } from './charts.ts';
import { type Content, html, type Markup } from './html.ts';

const NO_LIVE_RECORD =
  'None of these rows was predicted before its return began, so everything above is a backtest. "tribunal report --live" adds the live runs.';

export function uncertaintySection(evaluation: Evaluation, { finbert }: RunFacts): Content {
  if (evaluation.split.test === 0) return block('There are no test rows.');
  return [
    charts([
      methodsChart(evaluation),
      regimesChart(evaluation),
      calibrationChart(evaluation),
      timeChart(evaluation),
    ]),
    uncertaintyBlocks(evaluation, finbert).map(block),
  ];
}

export function tradingSection(evaluation: Evaluation): Content {
  const [figures, curve] = [portfolioTable(evaluation), portfolioChart(evaluation)];
  return [
    block(targetTable(evaluation)),
    figures && html`<div class="pair"><div>${table(figures)}</div>${curve}</div>`,
    block(noPortfolioStatement(evaluation)),
  ];
}

export function liveSection(evaluation: Evaluation): Content {
  return block(liveTable(evaluation) ?? NO_LIVE_RECORD);
}

function charts(figures: (Markup | null)[]): Content {
  return figures.some(Boolean) && html`<div class="pair">${figures}</div>\n`;
}

function block(content: Block): Content {
  if (content === null) return null;
  return typeof content === 'string' ? statement({ text: content }) : table(content);
}
