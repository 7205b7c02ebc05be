import { Router } from 'express';
import { REGIMES } from '../../../core/evaluation/groups.ts';
import { AGENTS, type Agent } from '../../../core/judgment/judgment.ts';
import { UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { AGENT_NAMES, REGIME_NAMES } from '../../../core/report/names.ts';
import { figure } from '../../../core/report/numbers.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { Queries } from '../../../db/database.ts';
import { findVerdicts, type Verdict, type VerdictPage } from '../../operations/results/find-verdicts.ts';
import { faultsIn } from '../failures.ts';
import { cursorOf } from '../paging.ts';
import { disclosurePath, pathWith, runPath } from '../paths.ts';
import { filled } from './form-values.ts';
import { sendPage } from './frame.ts';
import { withMatches } from './marked-text.ts';
import {
  directionMark,
  emptyState,
  field,
  labelChip,
  moment,
  problem,
  rationaleOf,
  select,
  signedReturn,
} from './parts.ts';
import { searchOf, VerdictQuery } from './verdict-query.ts';

const PAGE = { limit: 50, patienceMs: 80 };

const SAMPLE_TAGS: Partial<Record<Verdict['sample'], string>> = {
  train: 'fitted, no forecast',
  dev: 'fitted, no forecast',
  test: 'test row',
  live: 'live forecast',
};

type Given = Record<string, string | undefined>;

export function verdictsPage(db: Queries): Router {
  return Router().get('/', async (request, response) => {
    // Mail and chat programs add these to a link.
    const given = filled(Object.entries(request.query).filter(([name]) => !name.startsWith('utm_')));
    const { data: query, error } = VerdictQuery.safeParse(given);
    const show = (results: Content): void =>
      sendPage(response, {
        title: 'Verdicts',
        section: 'Verdicts',
        body: [heading(given, !error), filters(given), results],
      });
    if (error) {
      response.status(400);
      return show(problem(faultsIn(error)));
    }
    const search = await searchOf(db, query);
    const page = await findVerdicts(db, search, PAGE);
    const rows = page.verdicts.map((verdict) => row(verdict, given.q, search.pattern));
    show([list(rows), ending(page, given)]);
  });
}

function heading({ cursor: _, ...given }: Given, isValid: boolean): Markup {
  const { run } = given;
  const scope = run
    ? html`Of <a href="${runPath(run)}">${run}</a>, newest first.`
    : 'What was filed, and what the three agents made of it. Newest first.';
  return html`<div class="heading"><div><h1>Verdicts</h1><p class="faint">${scope}</p></div>
${isValid && html`<a class="button" href="${pathWith('/verdicts.csv', given)}" download>Download CSV</a>`}</div>`;
}

function filters(given: Given): Markup {
  const input = (name: string, label: string, attributes: Markup): Markup =>
    field(name, label, html`<input id="${name}" name="${name}" value="${given[name] ?? ''}" ${attributes}>`);
  const agreements: [string, string][] = [
    ['', 'Any'],
    ['disagreement', 'Any disagreement'],
    ...REGIMES.map((regime): [string, string] => [regime, REGIME_NAMES[regime]]),
  ];
  return html`<form class="filters" action="/" role="search">
${input('q', 'Search the text', html`type="search" maxlength="200" placeholder="A word or phrase" aria-keyshortcuts="/"`)}
${input('ticker', 'Tickers', html`autocapitalize="characters" spellcheck="false" placeholder="Any"`)}
${input('from', 'From', html`type="date"`)}
${input('to', 'To', html`type="date"`)}
${input('item', 'Item', html`inputmode="decimal" placeholder="Any" pattern="\\d\\.\\d\\d" title="An 8-K item, such as 2.02"`)}
${field('agents', 'Agents', select('agents', agreements, given.agents))}
${given.run !== undefined && html`<input type="hidden" name="run" value="${given.run}">`}
<div class="actions"><button class="primary">Filter</button>${Object.keys(given).some((name) => name !== 'run') && html`<a href="${pathWith('/', { run: given.run })}">Clear</a>`}</div>
</form>`;
}

function list(rows: Markup[]): Markup {
  const head = ['Disclosure', 'Verdict', ...AGENTS.map((agent) => AGENT_NAMES[agent]), 'Return'];
  return html`<table id="verdicts" class="list" aria-label="Verdicts">
<thead><tr>${head.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
${rows}</table>`;
}

/** A body of its own, to hold the line with the search's match too. */
function row(verdict: Verdict, q: string | undefined, pattern: string | undefined): Markup {
  const { ticker, releasedAt, flags, form, items, probability, sample, target, excerpt } = verdict;
  const { value, reason } = verdict.outcomes[target];
  const isOwn = verdict.ownReturn !== null;
  const returned =
    value === null
      ? html`<span class="faint" title="${UNLABELLED_REASONS[reason ?? 'no_prices']}">none</span>`
      : html`${signedReturn(value, isOwn)}<small>${isOwn ? 'as given' : target}</small>`;
  return html`<tbody><tr>
<th scope="row"><a href="${pathWith(disclosurePath(verdict), { q })}"><b><bdi>${ticker ?? 'No ticker'}</bdi></b>
<small>${moment(releasedAt, flags)}</small></a><small><bdi>${[form, items.join(', ')].filter(Boolean).join(' · ')}</bdi></small></th>
<td>${directionMark(verdict.up)}<small>${probability === null ? 'by vote' : `P(up) ${figure(probability)}`}</small><small>${flags.includes('no_judgment') ? 'no_judgment' : (SAMPLE_TAGS[sample] ?? '')}</small></td>
${AGENTS.map((agent) => opinion(agent, verdict))}
<td>${returned}</td>
</tr>${excerpt !== null && html`<tr><td class="excerpt" colspan="6"><bdi>… ${withMatches(excerpt, pattern)} …</bdi></td></tr>`}</tbody>\n`;
}

function opinion(agent: Agent, { judgments }: Verdict): Markup {
  const { label, confidence } = judgments[agent];
  return html`<td data-agent="${AGENT_NAMES[agent]}">${labelChip(label)} <span class="note">${confidence.toFixed(2)}</span>
<p class="why">${rationaleOf(judgments[agent])}</p></td>`;
}

/** A search that ran out of time says so, and the script follows its link until the page is full. */
function ending({ verdicts, reached }: VerdictPage, given: Given): Markup {
  const end = (content: Content): Markup => html`<div id="ending" role="status">${content}</div>`;
  if (reached) {
    const next = pathWith('/', { ...given, cursor: cursorOf(reached) });
    if (verdicts.length === PAGE.limit)
      return end(html`<a class="button" rel="next" href="${next}">Older verdicts</a>`);
    return end(html`<span>Searched back to ${moment(reached[0])} so far.</span>
<a class="button" rel="next" href="${next}" data-fill="${String(PAGE.limit)}">Search further back</a>`);
  }
  if (verdicts.length > 0) return end('That is all.');
  if (given.cursor) return end('The search is complete. Nothing more matches.');
  if (Object.keys(given).length > 0)
    return end(
      emptyState(html`No scored disclosure matches. Widen the filters, or <a href="/">clear them</a>.`),
    );
  return end(
    emptyState(
      html`Nothing has been scored yet. <a href="/backfills/new">Start a backfill</a> from EDGAR or from your own files, and its verdicts will appear here.`,
    ),
  );
}
