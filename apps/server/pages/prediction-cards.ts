import { thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { contributionsOf } from '../../../core/aggregator/contributions.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { hasView } from '../../../core/aggregator/votes.ts';
import { regimeOf } from '../../../core/evaluation/groups.ts';
import { whyUnlabelled } from '../../../core/evaluation/scored-row.ts';
import type { Measured } from '../../../core/judgment/judgment.ts';
import {
  isDayTarget,
  type Outcome,
  TARGETS,
  type Target,
  UNLABELLED_REASONS,
} from '../../../core/market/target.ts';
import { agentsIn, memberOf } from '../../../core/panel/panel.ts';
import { answerOf, type Panelist, scoreOf, shownAnswer } from '../../../core/panel/roster.ts';
import { agentName, direction, regimeNames, targetMeaning } from '../../../core/report/names.ts';
import { figure, signedFigure, signedPercent } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { answerChip, directionMark, rationaleOf, signedReturn, width } from './parts.ts';
import { sampleWords } from './row-cells.ts';

const FROM_PROBABILITIES =
  "The confidence is how likely the model was to write its label, averaged over the label's tokens. The bars compare the labels at their first token, so they can differ from it. A confidence that the model wrote in its reply is not used.";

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
  if (aggregator) rows.unshift(['Baseline', parts.baseline]);
  const total = rows.reduce((sum, [, part]) => sum + part, 0);
  const largest = Math.max(Math.abs(total), ...rows.map(([, part]) => Math.abs(part)));
  const bar = ([name, part]: [string, number]): Markup => html`<span>${name}</span>
<span class="bar centred"><span class="${part < 0 ? 'negative' : 'positive'}" style="${width(Math.abs(part) / largest / 2)}"></span></span>
<span class="figure">${signedFigure(part)}</span>`;
  const [side, said] = [up ? 'above' : 'not above', direction(up)];
  const steps = aggregator
    ? html`The baseline is what the total would be if every agent were neutral. The total is the log-odds of up, so P(up) is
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

/** The three returns of one day, after the window that the run predicts, if it predicts one. */
export function returnsCard(row: PredictedRow): Markup {
  const line = (target: Target, { date, value, benchmark, reason }: Outcome, isOwn: boolean): Markup => {
    const returned =
      value === null
        ? html`<small>${UNLABELLED_REASONS[reason ?? 'no_prices']}</small>`
        : signedReturn(value, isOwn);
    return html`<li><div><b>${target}</b> <span class="faint">${date}</span> ${target === row.target && html`<span class="chip">predicted</span>`}
<small>${isOwn ? 'the return that the row brought itself' : targetMeaning(target)}</small></div>
<div>${returned}${benchmark !== null && html`<small>benchmark ${signedPercent(benchmark)}</small>`}</div></li>`;
  };
  const window = {
    date: row.returnDate,
    value: row.return,
    benchmark: null,
    reason: whyUnlabelled(row, row.target),
  };
  const lines = [
    !isDayTarget(row.target) && line(row.target, window, false),
    TARGETS.map((target) => line(target, row.outcomes[target], Boolean(row.ownReturn))),
  ];
  return html`<section class="card"><h2>Returns</h2><ul class="returns">${lines}</ul></section>`;
}

export function judgmentCards(row: PredictedRow): Markup {
  const cards = row.roster.map((panelist) =>
    judgmentCard(panelist, answerOf(row, panelist.agent) as Measured),
  );
  const sources = Object.values({ ...row.judgments, ...row.others }).map((answer) => answer.confidenceSource);
  const terms = [
    sources.includes('logprobs') && FROM_PROBABILITIES,
    sources.includes('stated') &&
      'A stated confidence is the number that the model wrote, since its server gives no probabilities.',
    'The score is the probability of positive less that of negative, or else the signed confidence.',
    row.roster.some(({ kind }) => kind === 'measure') &&
      "A measure's score runs from 0 for its lowest label to 1 for its highest.",
  ];
  return html`<div class="judgments">${cards}</div><p class="note">${terms.filter(Boolean).join(' ')}</p>`;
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
