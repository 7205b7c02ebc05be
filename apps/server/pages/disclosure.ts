import { Router } from 'express';
import { z } from 'zod';
import { CALL_PARTS, type CallPart, type CallTurn, callTurns } from '../../../core/disclosure/calls/parts.ts';
import { FLAGS } from '../../../core/disclosure/disclosure.ts';
import { filingLink } from '../../../core/disclosure/filing-link.ts';
import { proseSentences } from '../../../core/disclosure/sentences.ts';
import { NotFoundError } from '../../../core/errors.ts';
import { LABELS } from '../../../core/judgment/judgment.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { agentName, toneName } from '../../../core/report/names.ts';
import { count, counted, signedFigure } from '../../../core/report/numbers.ts';
import { note, tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { agentsOf, agentsOfKind, type Setup } from '../../../core/setup.ts';
import { type Evidence, withEvidence } from '../../../db/results/evidence.ts';
import { loadMissingRationales, type MissingRationales } from '../../../db/results/rationales.ts';
import { loadPredicted, type PredictedRow } from '../../../db/results/run-rows.ts';
import { findSentenceTones } from '../../../db/results/sentence-tones.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { viewsFor } from '../../../workers/stages/agent/inputs.ts';
import { phrasePattern } from '../../operations/results/find-predictions.ts';
import { askRationales } from '../../operations/runs/ask-rationales.ts';
import { TypedTicker } from '../filters.ts';
import { Serial } from '../paging.ts';
import { disclosurePath, firmPath, pathWith, runPath } from '../paths.ts';
import { FEEDBACK, type Page, sendFeedback, sendPage } from './frame.ts';
import { exchange, judgmentCards, rationaleRequest } from './judgments.ts';
import { markedText, partAnchor } from './marked-text.ts';
import { labelChip, linkButton, liveRegion, runNotices } from './parts.ts';
import { predictionCard, returnsCard } from './prediction-cards.ts';
import { LIVE, Phrase } from './prediction-search.ts';
import { queryOf } from './request-values.ts';

/** More than nearly any 8-K. The rest is a download away. */
const SHOWN_CHARACTERS = 250_000;

const PART_MEANINGS: Record<CallPart, string> = {
  remarks: 'what management had prepared',
  questions: 'what the analysts asked',
  answers: 'what management replied',
};

const Address = z.object({ name: z.string(), position: z.coerce.number().pipe(Serial) });

const Query = z.object({ q: Phrase.default('') });

export function disclosurePage(pipeline: Pipeline): Router {
  const { db, specs } = pipeline;

  async function load(
    params: unknown,
  ): Promise<{ run: Run; row: PredictedRow; evidence: Evidence; missing: MissingRationales }> {
    const { name, position } = Address.parse(params);
    const run = await findRun(db, name);
    // Before the row, so that a page which has stopped waiting has every rationale.
    const missing = await loadMissingRationales(db, run, position);
    const rows = await loadPredicted(db, [{ run: run.id, position }]);
    for await (const [row, evidence] of withEvidence(db, run.setup, rows, [
      'text',
      'input',
      'cut',
      'replies',
    ]))
      return { run, row, evidence, missing };
    throw new NotFoundError(`no row of ${name} with that number has been scored.`);
  }

  async function article(
    run: Run,
    row: PredictedRow,
    { text, cut }: Evidence,
    pattern: string,
    turns: CallTurn[],
  ): Promise<Markup> {
    const from = shownFrom(text, pattern);
    const shown = text.slice(from, from + SHOWN_CHARACTERS);
    const tones = run.finbert ? await findSentenceTones(db, run.finbert, proseSentences(shown)) : new Map();
    const more = (length: number, where: string): Content =>
      length > 0 &&
      html`<div class="notice">The <a href="${disclosurePath(row)}/text">plain text</a> has the ${counted(length, 'character')} ${where} this.</div>`;
    return html`<article class="card document" aria-label="The cleaned text">${more(from, 'before')}${markedText(shown, { tones, removed: cut.removed, pattern, turns, from })}
${more(text.length - from - shown.length, 'after')}</article>`;
  }

  return Router()
    .post('/runs/:name/:position/rationales', async (request, response) => {
      const { run, row } = await load(request.params);
      await askRationales(pipeline, run, row);
      sendFeedback(response, null);
    })
    .get('/runs/:name/:position/text', async (request, response) => {
      const { evidence } = await load(request.params);
      response.set('Cache-Control', 'no-store').type('text').send(evidence.text);
    })
    .get('/runs/:name/:position', async (request, response) => {
      const { run, row, evidence, missing } = await load(request.params);
      const asking = await rationaleRequest(pipeline, run, row, missing);
      const setup = await specs.setup(db, run.setup);
      const finbert = run.finbert
        ? { model: await specs.finbert(db, run.finbert) }
        : { missing: run.whyNoFinbert ?? '' };
      const views = await viewsFor(
        db,
        { subject: row.disclosure, setup: run.setup },
        agentsOfKind(setup, 'voter'),
      );
      const turns = callTurns(evidence.text);
      const exchanges = agentsOf(setup).map((agent) => exchange(agent, setup, evidence, views ?? ''));
      sendPage(response, {
        title: `${row.ticker ?? 'No ticker'} · ${row.id}`,
        section: 'Predictions',
        ...headingOf(row, run),
        body: html`${row.flags.map((flag) => note(html`<b>${flag}</b>: disclosures with this flag ${FLAGS[flag]}.`))}${runNotices(run)}
<div class="summary">${predictionCard(row)}${returnsCard(row)}</div>
<h2>What each agent said</h2>
${liveRegion('judgments', [judgmentCards(row), asking.content], asking.isWaiting)}
${!run.rationales && FEEDBACK}
${turns && callParts(turns, row, setup)}
<h2>Prompts and replies</h2>
${liveRegion('exchanges', exchanges, false)}
<h2>The text</h2>
<div class="reading">
<div class="key">${key(row, evidence, setup, finbert)}</div>
${await article(run, row, evidence, phrasePattern(queryOf(request, Query).q), turns ?? [])}
</div>`,
      });
    });
}

/** The start of the text, or of a line shortly before a first match that would otherwise be out of sight. */
export function shownFrom(text: string, pattern: string): number {
  const match = new RegExp(pattern, 'u').exec(text);
  if (!match || match.index + match[0].length <= SHOWN_CHARACTERS) return 0;
  const near = match.index - SHOWN_CHARACTERS / 10;
  return Math.min(text.indexOf('\n', near) + 1 || near, match.index);
}

function headingOf(row: PredictedRow, { kind }: Run): Pick<Page, 'heading' | 'lead' | 'actions'> {
  const { ticker, id, form, items, releasedAt, flags, run } = row;
  const link = filingLink(row);
  const { data: firm } = TypedTicker.safeParse(ticker);
  const facts: Content[] = [
    timeTag(releasedAt, flags),
    items.length > 0 && `${items.length > 1 ? 'Items' : 'Item'} ${items.join(', ')}`,
    html`<bdi>${id}</bdi>`,
    html`in the run <a href="${runPath(run)}">${run}</a>`,
  ];
  return {
    heading: html`<bdi>${ticker ?? 'No ticker'}</bdi> <span class="faint"><bdi>${form ?? ''}</bdi></span>`,
    lead: facts.filter(Boolean).map((fact, at) => [at > 0 && ' · ', fact]),
    actions: [
      firm !== undefined &&
        linkButton(pathWith(firmPath(firm), { run: kind === 'live' ? LIVE : run }), `${firm} over time`),
      link !== null && linkButton(link, html`The filing on EDGAR <span aria-hidden="true">↗</span>`),
    ],
  };
}

function key(row: PredictedRow, { cut }: Evidence, { mask }: Setup, finbert: RunFacts['finbert']): Markup {
  const { finbertLabel, finbertTone, toneCounts } = row;
  const baseline =
    finbertLabel && toneCounts
      ? html`<p>${labelChip(finbertLabel)} tone ${signedFigure(finbertTone ?? 0)}</p>
<ul>${LABELS.map((label) => html`<li><span class="tone ${label}">${counted(toneCounts[label], `${label} sentence`)}</span></li>`)}</ul>`
      : html`<p>${'missing' in finbert ? `It has not scored the sentences: ${finbert.missing}` : 'It has not scored this text yet.'}</p>`;
  const read =
    cut.removed.length > 0
      ? html`<p>${count(cut.tokensAfter)} of about ${counted(cut.tokensBefore, 'token')}. <i class="cut">What was cut looks like this.</i></p>`
      : html`<p>All ${counted(cut.tokensAfter, 'token')}.</p>`;
  return html`<h3>${toneName(finbert)}</h3>${baseline}
<h3>What the agents read</h3>${read}
${mask !== undefined && html`<p>Names, tickers and dates were masked, as the prompts show.</p>`}
<p><a href="${disclosurePath(row)}/text">Plain text</a> · <a href="#content">Top of the page</a></p>`;
}

function callParts(turns: CallTurn[], { finbertParts }: PredictedRow, setup: Setup): Content {
  const rows = CALL_PARTS.map((part) => {
    const own = turns.filter((turn) => turn.part === part);
    const words = own.flatMap(({ paragraphs }) => paragraphs.flatMap((paragraph) => paragraph.split(' ')));
    const readers = agentsOf(setup).filter((agent) => memberOf(setup.agents, agent).reads === part);
    const tone = finbertParts?.[part] ?? null;
    const name = html`<b>${agentName(part)}</b>`;
    return [
      html`${own.length > 0 ? html`<a href="#${partAnchor(part)}">${name}</a>` : name}<small>${own.length > 0 ? PART_MEANINGS[part] : 'this call has none'}</small>`,
      count(own.length),
      count(words.length),
      tone !== null && signedFigure(tone),
      readers.map(agentName).join(', '),
    ];
  });
  const head = ['Part', '#Turns at speaking', '#Words', '#Tone', 'Agents that read only this'];
  return html`<h2>The parts of the call</h2>${tableOf('The parts of the call', head, rows)}`;
}
