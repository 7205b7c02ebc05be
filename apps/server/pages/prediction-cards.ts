import { thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { regimeOf } from '../../../core/evaluation/groups.ts';
import type { Measured } from '../../../core/judgment/judgment.ts';
import { TARGETS, UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { answerOf, type Panelist, scoreOf, shownAnswer } from '../../../core/panel/roster.ts';
import { agentName, regimeNames, TARGET_MEANINGS } from '../../../core/report/names.ts';
import { figure, signedFigure, signedPercent } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { answerChip, directionMark, rationaleOf, signedReturn, width } from './parts.ts';

const SAMPLE_MEANINGS: Record<string, string> = {
  train: 'It is no forecast: the aggregator was trained on this row.',
  dev: 'It is no forecast: the aggregator was chosen with this row.',
  test: 'This is a test row, which training never saw.',
  live: 'It was stored before its return began.',
  later: 'It is not a live forecast.',
};

export function predictionCard({
  served: { aggregator, sample },
  version,
  judgments,
  extras,
  flags,
}: PredictedRow): Markup {
  const { up, probability } = predict(aggregator, judgments, extras);
  const parts = contributionsOf(aggregator, judgments, extras);
  const rows: [string, number][] = agentsIn(judgments).map((agent) => [
    agentName(agent),
    memberOf(parts, agent),
  ]);
  for (const name of aggregator?.extras ?? []) rows.push([name, memberOf(parts, name)]);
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
  return html`<section class="card"><h2>Prediction</h2>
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

export function judgmentCards(row: PredictedRow): Markup {
  const cards = row.roster.map((panelist) =>
    judgmentCard(panelist, answerOf(row, panelist.agent) as Measured),
  );
  return html`<div class="judgments">${cards}</div>`;
}

function judgmentCard(panelist: Panelist, answer: Measured): Markup {
  const { confidence, confidenceSource, probabilities } = answer;
  const bars = panelist.labels.map((label) => {
    const probability = probabilities[label] ?? null;
    return html`<span><bdi>${label}</bdi></span><span class="bar"><span class="${panelist.kind === 'measure' ? '' : label}" style="${width(probability ?? 0)}"></span></span>
<span class="figure">${probability === null ? 'unknown' : figure(probability)}</span>`;
  });
  const score = scoreOf(panelist, answer);
  const figures = html`<p class="note">Confidence ${figure(confidence)}${confidenceSource === 'stated' && ', as the model stated it'}${score !== null && ` · score ${figure(score)}`}</p>
<div class="bars">${bars}</div>`;
  return html`<section class="card"><header><h3>${agentName(panelist.agent)}</h3>${answerChip(panelist, answer)}</header>
<p class="rationale">${rationaleOf(answer)}</p>
${shownAnswer(panelist, answer) !== undefined && figures}</section>`;
}
