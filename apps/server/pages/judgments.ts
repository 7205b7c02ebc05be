import type { Agent, Measured, Reply } from '../../../core/judgment/judgment.ts';
import { withViews } from '../../../core/judgment/views.ts';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { answerOf, type Panelist, scoreOf, shownAnswer } from '../../../core/panel/roster.ts';
import { agentName } from '../../../core/report/names.ts';
import { counted, figure } from '../../../core/report/numbers.ts';
import { note, rationaleOf } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { Setup } from '../../../core/setup.ts';
import type { Evidence } from '../../../db/results/evidence.ts';
import type { MissingRationales } from '../../../db/results/rationales.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import type { Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { whyUnasked } from '../../operations/runs/ask-rationales.ts';
import { disclosurePath } from '../paths.ts';
import { answerChip, postButton, problem, width } from './parts.ts';

const FROM_PROBABILITIES =
  "The confidence is how likely the model was to write its label, averaged over the label's tokens. The bars compare the labels at their first token, so they can differ from it. A confidence that the model wrote in its reply is not used.";
const STANDS = 'No label or probability changes.';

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
      'For a question with labels of its own, it runs from 0 for the lowest to 1 for the highest.',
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

/** The offer to ask for a row's missing rationales, or how the asking stands. */
export async function rationaleRequest(
  pipeline: Pipeline,
  run: Run,
  row: PredictedRow,
  { agents, wereAskedFor }: MissingRationales,
): Promise<{ content: Content; isWaiting: boolean }> {
  if (agents.length === 0) {
    const answers = Object.values({ ...row.judgments, ...row.others });
    const isLacking = answers.some(
      ({ rationale, confidenceSource }) => !rationale && confidenceSource !== 'absent',
    );
    const why =
      'Where a rationale is still missing, the model wrote none, or gave another label this time. The first label stands.';
    return { content: wereAskedFor && isLacking && note(why), isWaiting: false };
  }
  if (agents.some(({ state }) => state === 'ready')) {
    const obstacle = await whyUnasked(pipeline, run, { agents });
    const asking = html`<p class="note" aria-busy="true">Asking for ${counted(agents.length, 'rationale')}. ${STANDS}</p>`;
    return { content: obstacle ? problem(obstacle) : asking, isWaiting: true };
  }
  const error = agents.find(({ state }) => state === 'failed')?.error;
  const content = html`${error ? problem(`asking for the rationales failed: ${error}`) : null}
<div class="actions">${postButton(`${disclosurePath(row)}/rationales`, 'Ask for the rationales')}
<span class="note">This run went without them. The model is asked again for ${counted(agents.length, 'agent')}, at the run's cost. ${STANDS}</span></div>`;
  return { content, isWaiting: false };
}

/** A browser drops the line break that opens a `pre`, so the text's own first one stays. */
export function exchange(agent: Agent, setup: Setup, { input, replies }: Evidence, views: string): Markup {
  const { model, reads, ...spec } = memberOf(setup.agents, agent);
  const prompt = agent === JUDGE ? withViews(spec.prompt, views) : spec.prompt;
  const read = reads
    ? `[${reads === 'whole' ? 'The whole text' : `The call's ${reads}`}, a block at a time]`
    : input;
  const reply = ({ content }: Reply, at: number, all: Reply[]): Markup =>
    html`<h3>Reply${all.length > 1 && ` ${at + 1} of ${all.length}`}</h3><pre class="reply">\n${content}</pre>`;
  return html`<details class="card exchange" id="${agent}"><summary>${agentName(agent)} agent <span class="note">${model.name}</span></summary>
<h3>Prompt</h3><pre class="prompt" tabindex="0" role="region" aria-label="The ${agent} agent's prompt">\n${prompt.before}<span class="faint">${read}</span>${prompt.after}</pre>
${(replies[agent] ?? []).map(reply)}</details>\n`;
}
