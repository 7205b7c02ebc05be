import { thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { regimeOf } from '../../../core/evaluation/groups.ts';
import { type Agent, type Judgment, LABELS } from '../../../core/judgment/judgment.ts';
import { TARGETS, UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { agentName, regimeNames, TARGET_MEANINGS } from '../../../core/report/names.ts';
import { figure, signedFigure, signedPercent } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { directionMark, labelChip, rationaleOf, signedReturn, width } from './parts.ts';

const SAMPLE_MEANINGS: Record<string, string> = {
  train: 'It is no forecast: the aggregator was trained on this row.',
  dev: 'It is no forecast: the aggregator was chosen with this row.',
  test: 'This is a test row, which training never saw.',
  live: 'It was stored before its return began.',
  later: 'It is not a live forecast.',
};

export function verdictCard({
  served: { aggregator, sample },
  version,
  judgments,
  flags,
}: PredictedRow): Markup {
  const { up, probability } = predict(aggregator, judgments);
  const parts = contributionsOf(aggregator, judgments);
  const rows: [string, number][] = agentsIn(judgments).map((agent) => [
    agentName(agent),
    memberOf(parts, agent),
  ]);
  if (aggregator) rows.push(['Baseline', parts.baseline]);
  const largest = Math.max(...rows.map(([, part]) => Math.abs(part)));
  const bars = rows.map(
    ([name, part]) => html`<span>${name}</span>
<span class="bar centred"><span class="${part < 0 ? 'negative' : 'positive'}" style="${width(Math.abs(part) / largest / 2)}"></span></span>
<span class="figure">${signedFigure(part)}</span>`,
  );
  const rule = aggregator
    ? html`<a href="/evaluation#versions">Aggregator ${String(version)}</a> says up above ${figure(thresholdOf(aggregator))}.`
    : html`The vote is up when its sum is above 0. A probability needs a <a href="/evaluation#versions">trained aggregator</a>.`;
  return html`<section class="card"><h2>Verdict</h2>
<p class="ruling">${directionMark(up)} <span>${probability === null ? 'by the confidence vote' : `P(up) ${figure(probability)}`}</span>
<span class="chip">${flags.includes('no_judgment') ? 'A judgment is missing' : regimeNames(agentsIn(judgments))[regimeOf(judgments)]}</span></p>
<p class="note">${rule} ${SAMPLE_MEANINGS[sample] ?? ''}</p>
<h3>What each adds to ${aggregator ? 'the log-odds of up' : 'the vote'}</h3><div class="bars">${bars}</div></section>`;
}

export function returnsCard({ outcomes, target: predicted, ownReturn }: PredictedRow): Markup {
  const rows = TARGETS.map((target) => {
    const { date, value, benchmark, reason } = outcomes[target];
    const returned =
      value === null
        ? html`<small>${UNLABELLED_REASONS[reason ?? 'no_prices']}</small>`
        : signedReturn(value, Boolean(ownReturn));
    return html`<li><div><b>${target}</b> <span class="faint">${date}</span> ${target === predicted && html`<span class="chip">predicted</span>`}
<small>${ownReturn ? 'the return that the row brought itself' : TARGET_MEANINGS[target]}</small></div>
<div>${returned}${benchmark !== null && html`<small>benchmark ${signedPercent(benchmark)}</small>`}</div></li>`;
  });
  return html`<section class="card"><h2>Returns</h2><ul class="returns">${rows}</ul></section>`;
}

export function judgmentCards({ judgments }: PredictedRow): Markup {
  return html`<div class="judgments">${agentsIn(judgments).map((agent) => judgmentCard(agent, memberOf(judgments, agent)))}</div>`;
}

function judgmentCard(agent: Agent, judgment: Judgment): Markup {
  const { label, confidence, confidenceSource, probabilities } = judgment;
  const bars = LABELS.map((each) => {
    const probability = probabilities[each] ?? null;
    return html`<span>${each}</span><span class="bar"><span class="${each}" style="${width(probability ?? 0)}"></span></span>
<span class="figure">${probability === null ? 'unknown' : figure(probability)}</span>`;
  });
  return html`<section class="card"><header><h3>${agentName(agent)}</h3>${labelChip(label)}</header>
<p class="rationale">${rationaleOf(judgment)}</p>
<p class="note">Confidence ${figure(confidence)}${confidenceSource === 'stated' && ', as the model stated it'}</p>
<div class="bars">${bars}</div></section>`;
}
