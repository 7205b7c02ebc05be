import { Router } from 'express';
import { z } from 'zod';
import { CALL_PARTS } from '../../../core/disclosure/calls/parts.ts';
import { FLAGS } from '../../../core/disclosure/disclosure.ts';
import { filingLink } from '../../../core/disclosure/filing-link.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { NotFoundError } from '../../../core/errors.ts';
import { type Agent, LABELS, type Reply } from '../../../core/judgment/judgment.ts';
import { withViews } from '../../../core/judgment/views.ts';
import { JUDGE } from '../../../core/panel/agent-names.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { agentName, toneName } from '../../../core/report/names.ts';
import { count, counted, signedFigure } from '../../../core/report/numbers.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { agentsOf, agentsOfKind, type Setup } from '../../../core/setup.ts';
import { type Evidence, withEvidence } from '../../../db/results/evidence.ts';
import { loadPredicted, type PredictedRow } from '../../../db/results/run-rows.ts';
import { findSentenceTones } from '../../../db/results/sentence-tones.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { viewsFor } from '../../../workers/stages/agent/inputs.ts';
import { phrasePattern } from '../../operations/results/find-predictions.ts';
import { Serial } from '../paging.ts';
import { disclosurePath, pathWith, runPath } from '../paths.ts';
import { Ticker } from '../route.ts';
import { sendPage } from './frame.ts';
import { markedText } from './marked-text.ts';
import { labelChip, moment } from './parts.ts';
import { judgmentCards, predictionCard, returnsCard } from './prediction-cards.ts';
import { Phrase } from './prediction-search.ts';

/** More than nearly any 8-K. The rest is a download away. */
const SHOWN_CHARACTERS = 250_000;

const Address = z.object({ name: z.string(), position: z.coerce.number().pipe(Serial) });

export function disclosurePage({ db, specs }: Pipeline): Router {
  async function load(params: unknown): Promise<{ run: Run; row: PredictedRow; evidence: Evidence }> {
    const { name, position } = Address.parse(params);
    const run = await findRun(db, name);
    const rows = await loadPredicted(db, [{ run: run.id, position }]);
    for await (const [row, evidence] of withEvidence(db, run.setup, rows, [
      'text',
      'input',
      'cut',
      'replies',
    ]))
      return { run, row, evidence };
    throw new NotFoundError(`no row of ${name} with that number has been scored.`);
  }

  return Router()
    .get('/runs/:name/:position/text', async (request, response) => {
      const { evidence } = await load(request.params);
      response.set('Cache-Control', 'no-store').type('text').send(evidence.text);
    })
    .get('/runs/:name/:position', async (request, response) => {
      const { run, row, evidence } = await load(request.params);
      const setup = await specs.setup(db, run.setup);
      const finbert = run.finbert
        ? { model: await specs.finbert(db, run.finbert) }
        : { missing: run.whyNoFinbert ?? '' };
      const shown = evidence.text.slice(0, SHOWN_CHARACTERS);
      const text = markedText(shown, {
        tones: run.finbert ? await findSentenceTones(db, run.finbert, proseSentences(shown)) : new Map(),
        removed: evidence.cut.removed,
        pattern: phrasePattern(Phrase.default('').parse(request.query.q)),
      });
      const views = await viewsFor(
        db,
        { subject: row.disclosure, setup: run.setup },
        agentsOfKind(setup, 'voter'),
      );
      const rest = evidence.text.length - shown.length;
      sendPage(response, {
        title: `${row.ticker ?? 'No ticker'} · ${row.id}`,
        section: 'Predictions',
        body: html`${heading(row)}
<div class="summary">${predictionCard(row)}${returnsCard(row)}</div>
<h2>The judgments</h2>
${judgmentCards(row)}
<h2>Prompts and replies</h2>
${agentsOf(setup).map((agent) => exchange(agent, setup, evidence, views ?? ''))}
<h2>The text</h2>
<div class="reading">
<div class="key">${key(row, evidence, setup, finbert)}</div>
<article class="card document" aria-label="The cleaned text">${text}
${rest > 0 && html`<div class="notice">The <a href="${disclosurePath(row)}/text">plain text</a> has the other ${counted(rest, 'character')}.</div>`}</article>
</div>`,
      });
    });
}

function heading(row: PredictedRow): Markup {
  const { ticker, id, form, items, releasedAt, flags, run } = row;
  const link = filingLink(row);
  const { data: firm } = Ticker.safeParse(ticker?.replaceAll(' ', '-'));
  const facts: Content[] = [
    moment(releasedAt, flags),
    items.length > 0 && `${items.length > 1 ? 'Items' : 'Item'} ${items.join(', ')}`,
    html`<bdi>${id}</bdi>`,
    html`in <a href="${runPath(run)}">${run}</a>`,
  ];
  return html`<div class="heading"><div><h1><bdi>${ticker ?? 'No ticker'}</bdi> <span class="faint"><bdi>${form ?? ''}</bdi></span></h1>
<p class="faint">${facts.filter(Boolean).map((fact, at) => [at > 0 && ' · ', fact])}</p></div>
<div class="actions">${firm !== undefined && html`<a class="button" href="${pathWith('/', { run, ticker: firm })}">All of ${firm}</a>`}
${link !== null && html`<a class="button" href="${link}" rel="noreferrer">The filing on EDGAR <span aria-hidden="true">↗</span></a>`}</div></div>
${flags.map((flag) => html`<p class="note"><b>${flag}</b>: disclosures with this flag ${FLAGS[flag]}.</p>`)}`;
}

function key(row: PredictedRow, { cut }: Evidence, { mask }: Setup, finbert: RunFacts['finbert']): Markup {
  const { finbertLabel, finbertTone, finbertParts, toneCounts } = row;
  const baseline =
    finbertLabel && toneCounts
      ? html`<p>${labelChip(finbertLabel)} tone ${signedFigure(finbertTone ?? 0)}</p>
<ul>${LABELS.map((label) => html`<li><span class="tone ${label}">${counted(toneCounts[label], `${label} sentence`)}</span></li>`)}</ul>
${CALL_PARTS.map((part) => finbertParts?.[part] !== undefined && html`<p>Tone of the ${part} ${signedFigure(finbertParts[part])}</p>`)}`
      : html`<p>${'missing' in finbert ? `There is no baseline: ${finbert.missing}` : 'It has not scored this text yet.'}</p>`;
  const read =
    cut.removed.length > 0
      ? html`<p>${count(cut.tokensAfter)} of about ${counted(cut.tokensBefore, 'token')}. <i class="cut">What was cut looks like this.</i></p>`
      : html`<p>All ${counted(cut.tokensAfter, 'token')}.</p>`;
  return html`<h3>${toneName(finbert)}</h3>${baseline}
<h3>What the agents read</h3>${read}
${mask !== undefined && html`<p>Names, tickers and dates were masked, as the prompts show.</p>`}
<p><a href="${disclosurePath(row)}/text">Plain text</a></p>`;
}

/** A browser drops the line break that opens a `pre`, so the text's own first one stays. */
function exchange(agent: Agent, setup: Setup, { input, replies }: Evidence, views: string): Markup {
  const { model, reads, ...spec } = memberOf(setup.agents, agent);
  const prompt = agent === JUDGE ? withViews(spec.prompt, views) : spec.prompt;
  const read = reads
    ? `[${reads === 'whole' ? 'The whole text' : `The call's ${reads}`}, a block at a time]`
    : input;
  const reply = ({ content }: Reply, at: number, all: Reply[]): Markup =>
    html`<h3>Reply${all.length > 1 && ` ${at + 1} of ${all.length}`}</h3><pre class="reply">\n${content}</pre>`;
  return html`<details class="card exchange" id="${agent}"><summary>${agentName(agent)} agent <span class="faint">${model.name}</span></summary>
<h3>Prompt</h3><pre class="prompt" tabindex="0" role="region" aria-label="The ${agent} agent's prompt">\n${prompt.before}<span class="faint">${read}</span>${prompt.after}</pre>
${(replies[agent] ?? []).map(reply)}</details>\n`;
}
