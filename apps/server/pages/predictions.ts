import { Router } from 'express';
import { REGIMES } from '../../../core/evaluation/groups.ts';
import type { Measured } from '../../../core/judgment/judgment.ts';
import { answerOf, ofKind, type Panelist, type Roster, shownAnswer } from '../../../core/panel/roster.ts';
import { agentName, regimeNames } from '../../../core/report/names.ts';
import { note, rationaleOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { pageOfRuns, type Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { findPredictions, type PredictionPage } from '../../operations/results/find-predictions.ts';
import { faultsIn } from '../failures.ts';
import { cursorOf } from '../paging.ts';
import { disclosurePath, pathWith } from '../paths.ts';
import { sendPage } from './frame.ts';
import { FIRST_MATCH, withMatches } from './marked-text.ts';
import {
  answerChip,
  choiceForm,
  emptyState,
  field,
  linkButton,
  problem,
  runNotices,
  select,
} from './parts.ts';
import { LIVE, PredictionQuery, runField, scopeOf, searchOf } from './prediction-search.ts';
import { givenIn } from './request-values.ts';
import { formAndItems, PREDICTION_KEY, predictionCell, returnCell } from './row-cells.ts';

const PAGE = { limit: 50, patienceMs: 80 };
const OFFERED_RUNS = 100;

const KEY = `Each language-model agent gives a label and its confidence. ${PREDICTION_KEY}`;

const WELCOME =
  'Tribunal has language models read filings and earnings calls, and tests whether their answers predict returns.';
const NOTHING_SCORED = emptyState(
  html`Nothing has been scored here yet. <a href="/backfills/new">Start a backfill</a> from EDGAR or from your own files, and its predictions will appear here.`,
);

type Given = Record<string, string | undefined>;

export function predictionsPage(pipeline: Pipeline): Router {
  const { db } = pipeline;
  return Router().get('/', async (request, response) => {
    const given = givenIn(request, PredictionQuery);
    if (Object.keys(given).length === 0 && (await pageOfRuns(db, { limit: 1 })).length === 0)
      return sendPage(response, {
        title: 'Predictions',
        section: 'Predictions',
        lead: WELCOME,
        body: NOTHING_SCORED,
      });
    const { data: query, error } = PredictionQuery.safeParse(given);
    const search = await searchOf(db, query ?? { run: given.run });
    const runs = await pageOfRuns(db, { kinds: ['run', 'backfill'], limit: OFFERED_RUNS });
    // Links name the study, so that a newer run does not change what the next page lists.
    const pinned = { ...given, run: search.study };
    const lead = await scopeOf(pipeline, search);
    const show = (results: Content): void =>
      sendPage(response, {
        title: 'Predictions',
        section: 'Predictions',
        lead,
        actions:
          !error && linkButton(pathWith('/verdicts.csv', { ...pinned, cursor: undefined }), 'Download CSV'),
        body: [runNotices(search.run?.run), filters(pinned, runs, search.roster), note(KEY), results],
      });
    if (error) {
      response.status(400);
      return show(problem(faultsIn(error)));
    }
    const page = await findPredictions(db, search, PAGE);
    const rows = page.rows.map((row) => listed(row, search.roster, given.q, search.pattern));
    show(html`<div id="results">${list(search.roster, rows)}${ending(page, pinned)}</div>`);
  });
}

function filters(given: Given & { run: string }, runs: Run[], roster: Roster): Markup {
  const agents = ofKind(roster, 'voter').map(({ agent }) => agent);
  const input = (name: string, label: string, attributes: Markup): Markup =>
    field(name, label, html`<input id="${name}" name="${name}" value="${given[name] ?? ''}" ${attributes}>`);
  const agreements: [string, string][] = [
    ['', 'Agree or not'],
    ['disagreement', 'Any disagreement'],
    ...REGIMES.map((regime): [string, string] => [regime, regimeNames(agents)[regime]]),
  ];
  const fields = html`${runField([...runs.map(({ name }) => name), LIVE], given.run)}
${input('q', 'Search the text', html`type="search" maxlength="200" placeholder="A word or phrase" aria-keyshortcuts="/"`)}
${input('ticker', 'Tickers', html`autocapitalize="characters" spellcheck="false" placeholder="Any"`)}
${input('from', 'From', html`type="date"`)}
${input('to', 'To', html`type="date"`)}
${input('item', '8-K item', html`inputmode="decimal" placeholder="Any" pattern="\\d\\.\\d\\d" title="An 8-K item, such as 2.02"`)}
${field('agents', 'Agents', select('agents', agreements, given.agents))}`;
  const buttons = html`<div class="actions"><button class="primary">Filter</button>${Object.keys(given).some((name) => name !== 'run') && html`<a href="${pathWith('/', { run: given.run })}">Clear</a>`}</div>`;
  return choiceForm('/', fields, buttons);
}

function list(roster: Roster, rows: Markup[]): Markup {
  const head = ['Disclosure', 'Prediction', ...roster.map(({ agent }) => agentName(agent))];
  return html`<table id="predictions" class="list stacks" aria-label="Predictions">
<thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}<th scope="col" class="figure">Return</th></tr></thead>
${rows}</table>`;
}

/** A body of its own, to hold the line with the search's match too. */
function listed(
  row: PredictionPage['rows'][number],
  roster: Roster,
  q: string | undefined,
  pattern: string | undefined,
): Markup {
  const { ticker, releasedAt, flags, excerpt } = row;
  const path = pathWith(disclosurePath(row), { q }) + (pattern ? `#${FIRST_MATCH}` : '');
  return html`<tbody><tr>
<th scope="row"><a href="${path}"><b><bdi>${ticker ?? 'No ticker'}</bdi></b>
<small>${timeTag(releasedAt, flags)}</small></a>${formAndItems(row)}</th>
<td data-name="Prediction">${predictionCell(row)}</td>
${roster.map(({ agent }) =>
  opinion(
    row.roster.find((own) => own.agent === agent),
    answerOf(row, agent),
  ),
)}
<td class="figure" data-name="Return">${returnCell(row)}</td>
</tr>${excerpt !== undefined && html`<tr><td class="excerpt" colspan="${String(roster.length + 3)}"><bdi>… ${withMatches(excerpt, pattern)} …</bdi></td></tr>`}</tbody>\n`;
}

function opinion(panelist: Panelist | undefined, answer: Measured | undefined): Markup {
  if (!panelist || !answer) return html`<td></td>`;
  return html`<td class="opinion" data-name="${agentName(panelist.agent)}">${answerChip(panelist, answer)} <span class="note">${shownAnswer(panelist, answer)?.confidence.toFixed(2) ?? ''}</span>
<p class="why">${rationaleOf(answer)}</p></td>`;
}

/** A search that ran out of time says so, and the script follows its link until the page is full. */
function ending({ rows, reached }: PredictionPage, given: Given): Markup {
  const end = (content: Content): Markup => html`<div id="ending" role="status">${content}</div>`;
  if (reached) {
    const next = pathWith('/', { ...given, cursor: cursorOf(reached) });
    if (rows.length === PAGE.limit)
      return end(html`<a class="button" rel="next" href="${next}">Older predictions</a>`);
    return end(html`<span>Searched back to ${timeTag(reached[0])} so far.</span>
<a class="button" rel="next" href="${next}" data-fill="${String(PAGE.limit)}">Search further back</a>`);
  }
  if (rows.length > 0) return end('That is all.');
  if (given.cursor) return end('The search is complete. Nothing more matches.');
  if (Object.keys(given).length > 1)
    return end(
      emptyState(
        html`No scored disclosure matches. Choose another run, or <a href="${pathWith('/', { run: given.run })}">clear the filters</a>.`,
      ),
    );
  return end(NOTHING_SCORED);
}
