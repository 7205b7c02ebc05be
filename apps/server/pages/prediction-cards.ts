import { thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { hasView } from '../../../core/aggregator/votes.ts';
import { regimeOf } from '../../../core/evaluation/groups.ts';
import { windowCells } from '../../../core/market/abnormal-returns.ts';
import { windowName } from '../../../core/market/event-windows.ts';
import { type Outcome, TARGETS, type Target, UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { agentName, direction, regimeNames, targetMeaning } from '../../../core/report/names.ts';
import { figure, signedFigure, signedPercent } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { directionMark, signedReturn, width } from './parts.ts';
import { sampleWords } from './row-cells.ts';

export function predictionCard(row: PredictedRow): Markup {
  const { served, version, judgments, extras, flags } = row;
  const { aggregator } = served;
  const { up, probability } = predict(aggregator, judgments, extras);
  const parts = contributionsOf(aggregator, judgments, extras);
  const rows = agentsIn(judgments).map((agent): [string, number] => [
    agentName(agent),
    memberOf(parts, agent),
  ]);
  for (const name of aggregator?.extras ?? []) rows.push([name, memberOf(parts, name)]);
  if (aggregator) rows.unshift(['If all were neutral', parts.baseline]);
  const total = rows.reduce((sum, [, part]) => sum + part, 0);
  const largest = Math.max(Math.abs(total), ...rows.map(([, part]) => Math.abs(part)));
  const bar = ([name, part]: [string, number]): Markup => html`<span>${name}</span>
<span class="bar centred"><span class="${part < 0 ? 'negative' : 'positive'}" style="${width(Math.abs(part) / largest / 2)}"></span></span>
<span class="figure">${signedFigure(part)}</span>`;
  const [side, said] = [up ? 'above' : 'not above', direction(up)];
  const steps = aggregator
    ? html`The aggregator learned each agent's weight from past returns, so an agent may pull against its own label. Even a neutral answer can move the total, by how sure it is. The total is the log-odds of a rise, so P(up) is
<span class="figure">1 / (1 + e<sup>${signedFigure(-total)}</sup>) = ${figure(probability)}</span>. That is ${side} ${figure(thresholdOf(aggregator))}, the threshold of
<a href="/evaluation#versions">Aggregator ${String(version)}</a>, so the prediction is ${said}.`
    : html`An agent adds its confidence if its label is positive, and subtracts it if negative. The total is ${side} 0, so the prediction is ${said}.
A probability needs a <a href="/evaluation#versions">trained aggregator</a>.`;
  return html`<section class="card"><h2>Prediction</h2>
<p class="ruling">${directionMark(up)} <span>${probability === null ? 'by the confidence vote' : `P(up) ${figure(probability)}`}</span>
<span class="chip">${flags.includes('no_judgment') ? 'A judgment is missing' : regimeNames(agentsIn(judgments), !Object.values(judgments).every(hasView))[regimeOf(judgments)]}</span></p>
<p class="note">${sampleWords(row)[1]}</p>
<h3>How it adds up</h3><div class="bars sum">${rows.map(bar)}<hr>${bar(['Total', total])}</div>
<p class="note">${steps}</p></section>`;
}

/** The three returns of one day, and then those of the run's windows. */
export function returnsCard(row: PredictedRow): Markup {
  const line = (target: Target, { date, value, benchmark, reason }: Outcome, isOwn = false): Markup => {
    const missing = html`<small>${UNLABELLED_REASONS[reason ?? 'no_prices']}</small>`;
    return html`<li><div><b>${target}</b> <time class="faint">${date}</time> ${target === row.target && html`<span class="chip">the one to predict</span>`}
<small>${isOwn ? 'the return that the row brought itself' : targetMeaning(target)}</small></div>
<div>${value === null ? missing : signedReturn(value, isOwn)}${benchmark !== null && html`<small>benchmark ${signedPercent(benchmark)}</small>`}</div></li>`;
  };
  const days = TARGETS.map((target) => line(target, row.outcomes[target], Boolean(row.ownReturn)));
  const cells = row.windows && windowCells(row.windows);
  const windows = (row.windows?.plan.windows ?? []).map(windowName).map((name, at) => {
    const [value, reason] = [cells?.[name] ?? null, row.windows?.reasons?.[at] ?? null];
    return line(name, { date: null, value, benchmark: null, reason });
  });
  return html`<section class="card"><h2>What the stock did</h2><ul class="returns">${days}${windows}</ul></section>`;
}
