import { Router } from 'express';
import { predict } from '../../../core/aggregator/predict.ts';
import { REGIMES } from '../../../core/evaluation/groups.ts';
import { whyUnlabelled } from '../../../core/evaluation/scored-row.ts';
import type { Measured } from '../../../core/judgment/judgment.ts';
import { UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { answerOf, ofKind, type Panelist, type Roster, shownAnswer } from '../../../core/panel/roster.ts';
import { agentName, regimeNames } from '../../../core/report/names.ts';
import { figure } from '../../../core/report/numbers.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { awaitsFit, pageOfRuns, type Run } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { findVerdicts, type VerdictPage } from '../../operations/results/find-verdicts.ts';
import { faultsIn } from '../failures.ts';
import { cursorOf } from '../paging.ts';
import { disclosurePath, pathWith, runPath } from '../paths.ts';
import { filled } from './form-values.ts';
import { sendPage } from './frame.ts';
import { withMatches } from './marked-text.ts';
import {
  answerChip,
  directionMark,
  emptyState,
  field,
  moment,
  problem,
  rationaleOf,
  select,
  signedReturn,
} from './parts.ts';
import { LIVE, searchOf, VerdictQuery } from './verdict-search.ts';

const PAGE = { limit: 50, patienceMs: 80 };
const OFFERED_RUNS = 100;

const SAMPLE_TAGS: Record<string, string> = {
  train: 'fitted, no forecast',
  dev: 'fitted, no forecast',
  test: 'test row',
  live: 'live forecast',
};

type Given = Record<string, string | undefined>;

export function verdictsPage({ db, specs }: Pipeline): Router {
  return Router().get('/', async (request, response) => {
    // Mail and chat programs add these to a link.
    const given = filled(Object.entries(request.query).filter(([name]) => !name.startsWith('utm_')));
    const { data: query, error } = VerdictQuery.safeParse(given);
    const search = await searchOf(db, query ?? { run: given.run });
    const runs = await pageOfRuns(db, { kinds: ['run', 'backfill'], limit: OFFERED_RUNS });
    // Links name the study, so that a newer run does not change what the next page lists.
    const pinned = { ...given, run: search.study };
    const run = search.run?.run;
    const isMasked = run !== undefined && (await specs.setup(db, run.setup)).mask !== undefined;
    const show = (results: Content): void =>
      sendPage(response, {
        title: 'Verdicts',
        section: 'Verdicts',
        body: [heading(pinned, run, isMasked, !error), filters(pinned, runs, search.roster), results],
      });
    if (error) {
      response.status(400);
      return show(problem(faultsIn(error)));
    }
    const page = await findVerdicts(db, search, PAGE);
    const rows = page.rows.map((row) => listed(row, search.roster, given.q, search.pattern));
    show([list(search.roster, rows), ending(page, pinned)]);
  });
}

function heading(
  { cursor: _, ...given }: Given,
  run: Run | undefined,
  isMasked: boolean,
  isValid: boolean,
): Markup {
  const scope = run
    ? html`Of <a href="${runPath(run.name)}">${run.name}</a>, for the ${run.target} return, newest first.${isMasked && ' Names, tickers and dates were masked.'}${awaitsFit(run) && ' Its aggregator is fitted when its work ends.'}`
    : 'Of the live runs, as they were served, newest first.';
  return html`<div class="heading"><div><h1>Verdicts</h1><p class="faint">${scope}</p></div>
${isValid && html`<a class="button" href="${pathWith('/verdicts.csv', given)}" download>Download CSV</a>`}</div>`;
}

function filters(given: Given & { run: string }, runs: Run[], roster: Roster): Markup {
  const agents = ofKind(roster, 'voter').map(({ agent }) => agent);
  const names = [...new Set([...runs.map(({ name }) => name), given.run, LIVE])];
  const studies = names.map((name): [string, string] => [name, name === LIVE ? 'The live runs' : name]);
  const input = (name: string, label: string, attributes: Markup): Markup =>
    field(name, label, html`<input id="${name}" name="${name}" value="${given[name] ?? ''}" ${attributes}>`);
  const agreements: [string, string][] = [
    ['', 'Any'],
    ['disagreement', 'Any disagreement'],
    ...REGIMES.map((regime): [string, string] => [regime, regimeNames(agents)[regime]]),
  ];
  return html`<form class="filters" action="/" role="search">
${field('run', 'Run', select('run', studies, given.run))}
${input('q', 'Search the text', html`type="search" maxlength="200" placeholder="A word or phrase" aria-keyshortcuts="/"`)}
${input('ticker', 'Tickers', html`autocapitalize="characters" spellcheck="false" placeholder="Any"`)}
${input('from', 'From', html`type="date"`)}
${input('to', 'To', html`type="date"`)}
${input('item', 'Item', html`inputmode="decimal" placeholder="Any" pattern="\\d\\.\\d\\d" title="An 8-K item, such as 2.02"`)}
${field('agents', 'Agents', select('agents', agreements, given.agents))}
<div class="actions"><button class="primary">Filter</button>${Object.keys(given).some((name) => name !== 'run') && html`<a href="${pathWith('/', { run: given.run })}">Clear</a>`}</div>
</form>`;
}

function list(roster: Roster, rows: Markup[]): Markup {
  const head = ['Disclosure', 'Verdict', ...roster.map(({ agent }) => agentName(agent)), 'Return'];
  return html`<table id="verdicts" class="list" aria-label="Verdicts">
<thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
${rows}</table>`;
}

/** A body of its own, to hold the line with the search's match too. */
function listed(
  row: VerdictPage['rows'][number],
  roster: Roster,
  q: string | undefined,
  pattern: string | undefined,
): Markup {
  const { ticker, releasedAt, flags, form, items, served, target, excerpt } = row;
  const { up, probability } = predict(served.aggregator, row.judgments, row.extras);
  const [value, reason] = [row.return, whyUnlabelled(row, target)];
  const isOwn = Boolean(row.ownReturn) && !row.window;
  const returned =
    value === null
      ? html`<span class="faint" title="${UNLABELLED_REASONS[reason ?? 'no_prices']}">none</span>`
      : html`${signedReturn(value, isOwn)}<small>${isOwn ? 'as given' : target}</small>`;
  return html`<tbody><tr>
<th scope="row"><a href="${pathWith(disclosurePath(row), { q })}"><b><bdi>${ticker ?? 'No ticker'}</bdi></b>
<small>${moment(releasedAt, flags)}</small></a><small><bdi>${[form, items.join(', ')].filter(Boolean).join(' · ')}</bdi></small></th>
<td>${directionMark(up)}<small>${probability === null ? 'by vote' : `P(up) ${figure(probability)}`}</small><small>${flags.includes('no_judgment') ? 'no_judgment' : (SAMPLE_TAGS[served.sample] ?? '')}</small></td>
${roster.map(({ agent }) =>
  opinion(
    row.roster.find((own) => own.agent === agent),
    answerOf(row, agent),
  ),
)}
<td>${returned}</td>
</tr>${excerpt !== undefined && html`<tr><td class="excerpt" colspan="${String(roster.length + 3)}"><bdi>… ${withMatches(excerpt, pattern)} …</bdi></td></tr>`}</tbody>\n`;
}

function opinion(panelist: Panelist | undefined, answer: Measured | undefined): Markup {
  if (!panelist || !answer) return html`<td></td>`;
  return html`<td data-agent="${agentName(panelist.agent)}">${answerChip(panelist, answer)} <span class="note">${shownAnswer(panelist, answer)?.confidence.toFixed(2) ?? ''}</span>
<p class="why">${rationaleOf(answer)}</p></td>`;
}

/** A search that ran out of time says so, and the script follows its link until the page is full. */
function ending({ rows, reached }: VerdictPage, given: Given): Markup {
  const end = (content: Content): Markup => html`<div id="ending" role="status">${content}</div>`;
  if (reached) {
    const next = pathWith('/', { ...given, cursor: cursorOf(reached) });
    if (rows.length === PAGE.limit)
      return end(html`<a class="button" rel="next" href="${next}">Older verdicts</a>`);
    return end(html`<span>Searched back to ${moment(reached[0])} so far.</span>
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
  return end(
    emptyState(
      html`Nothing has been scored here yet. <a href="/backfills/new">Start a backfill</a> from EDGAR or from your own files, and its verdicts will appear here.`,
    ),
  );
}
