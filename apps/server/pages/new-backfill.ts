import { Router } from 'express';
import prettyBytes from 'pretty-bytes';
import { z } from 'zod';
import type { Problem } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { TARGETS } from '../../../core/market/target.ts';
import { count, counted, dollars, duration } from '../../../core/report/numbers.ts';
import { notice } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import { wordsOf } from '../../../core/setting.ts';
import type { Estimate } from '../../operations/runs/estimate.ts';
import type { Choices, Intake } from '../../operations/runs/intake.ts';
import { CostLimit } from '../../runtime/settings/spending.ts';
import { forCallers } from '../advice.ts';
import { runPath } from '../paths.ts';
import { Backfill, COMMON } from '../routes/submissions.ts';
import { formBody, formOf } from './form-values.ts';
import { OUTCOME, sendOutcome, sendPage } from './frame.ts';
import { field, listTable, select } from './parts.ts';

const UPLOAD_BYTES = 50_000_000;
const MOST_FILES = 1000;
const LISTED_PROBLEMS = 10;

const Named = z.object({ name: COMMON.name, target: COMMON.target });
const Payment = z
  .object({ max_cost: CostLimit, pace: z.literal('batch').optional() })
  .transform(({ max_cost: maxCost, pace }) => ({ maxCost, batch: pace && true }));

export function newBackfillPage(intake: Intake): Router {
  return Router()
    .get('/backfills/new', (request, response) => {
      const body = form(request.query.source === 'files' ? 'files' : 'edgar');
      sendPage(response, { title: 'New backfill', section: 'Backfills', body });
    })
    .post('/backfills/edgar', formBody(UPLOAD_BYTES), async (request, response) => {
      const { start, max_cost, pace, ...values } = (await formOf(request)).values;
      const choices = { ...filingChoices(values), ...Payment.parse({ max_cost, pace }) };
      if (start) response.redirect(303, runPath((await intake.submitFilings(choices)).name));
      else sendOutcome(response, estimateCard(await intake.estimateFilings(choices), []));
    })
    .post('/backfills/files', formBody(UPLOAD_BYTES), async (request, response) => {
      const { values, uploads } = await formOf(request);
      const choices = { ...Named.parse(values), ...Payment.parse(values) };
      if (uploads.length === 0 || uploads.length > MOST_FILES)
        throw new InputError(`choose from 1 to ${counted(MOST_FILES, 'file')}.`);
      if (values.start) {
        const { run } = await intake.submitPosted({ uploads }, choices, false);
        return response.redirect(303, runPath(run.name));
      }
      const { estimate, problems } = await intake.estimatePosted({ uploads }, choices);
      sendOutcome(response, estimateCard(estimate, problems));
    });
}

/** They pass the checks of the API. A firm that is all digits is a CIK. */
function filingChoices({
  firms = '',
  forms = '8-K',
  items,
  sample,
  ...rest
}: Record<string, string>): Choices {
  const isCik = (word: string): boolean => /^\d+$/.test(word);
  const [ciks, tickers] = [wordsOf(firms).filter(isCik), wordsOf(firms).filter((word) => !isCik(word))];
  if (ciks.length + tickers.length === 0) throw new InputError('give at least one ticker or CIK.');
  const { dry_run: _, ...choices } = Backfill.parse({
    ...rest,
    tickers: tickers.length > 0 ? tickers : undefined,
    ciks: ciks.length > 0 ? ciks.map(Number) : undefined,
    forms: wordsOf(forms),
    items: items && wordsOf(items),
    sample: sample && Number(sample),
  });
  return choices;
}

function input(name: string, label: string, attributes: Markup, hint?: Content): Markup {
  return field(name, label, html`<input id="${name}" name="${name}" ${attributes}>`, hint);
}

function form(source: 'edgar' | 'files'): Markup {
  const tab = (own: string, text: string): Markup =>
    html`<a href="/backfills/new?source=${own}"${own === source && html` aria-current="true"`}>${text}</a>`;
  const targets = TARGETS.map((target): [string, string] => [target, target]);
  return html`<div class="narrow"><div class="heading"><div><h1>New backfill</h1>
<p class="faint">You see an estimate first. Nothing is scored until you start it.</p></div></div>
<nav class="tabs" aria-label="Source">${tab('edgar', 'Filings from EDGAR')}${tab('files', 'Your own files')}</nav>
<form id="order" class="card order" method="post" action="/backfills/${source}">
${source === 'edgar' ? edgarFields() : fileFields()}
${input('name', 'Name', html`maxlength="64" placeholder="Optional" spellcheck="false"`)}
${field('target', 'Return to predict', select('target', [['', "The server's choice"], ...targets]))}
${input('max_cost', 'Cost limit in dollars', html`type="number" min="0" step="any" placeholder="None"`)}
${field(
  'pace',
  'Model calls',
  select('pace', [
    ['', 'At once'],
    ['batch', 'In batches, at half the price'],
  ]),
)}
<div class="actions"><button class="primary">Estimate</button></div>
</form>
${OUTCOME}</div>`;
}

function edgarFields(): Content {
  const forms: [string, string][] = [
    ['8-K', '8-K'],
    ['6-K', '6-K'],
    ['8-K 6-K', '8-K and 6-K'],
  ];
  return [
    input(
      'firms',
      'Tickers',
      html`required class="long" autocapitalize="characters" spellcheck="false"`,
      'Such as AAPL, MSFT. For a delisted or renamed firm, give its CIK.',
    ),
    input('from', 'Filed from', html`type="date" required`),
    input('to', 'Filed until', html`type="date"`, 'Today, if empty.'),
    field('forms', 'Forms', select('forms', forms)),
    input('items', 'Items', html`placeholder="All"`, 'Such as 2.02, for results.'),
    input(
      'sample',
      'Pilot size',
      html`type="number" min="1" placeholder="No pilot"`,
      'Score only this many, drawn across the period.',
    ),
  ];
}

function fileFields(): Content {
  return input(
    'files',
    'Files',
    html`type="file" class="long" multiple required`,
    html`Whole EDGAR submissions, or tables (CSV, JSON Lines, xlsx, Parquet) with <code>ticker</code>, <code>released_at</code> and <code>text</code>, and perhaps <code>return</code>. At most ${prettyBytes(UPLOAD_BYTES)} in all.`,
  );
}

function estimateCard(estimate: Estimate, problems: Problem[]): Markup {
  const { rows, excluded, downloads, scoring_seconds: seconds, cost, most_cost: mostCost } = estimate;
  if (rows === 0 && estimate.gaps.length === 0)
    return notice('No filing matches. Check the firms, dates, forms and items.');
  const figures: [name: string, value: string, remark: string][] = [
    ['Disclosures', count(rows), excluded > 0 ? `${count(excluded)} cannot be scored` : ''],
    ['Downloads', count(downloads), downloads > 0 ? `taking ${duration(estimate.download_seconds)}` : ''],
    ['Model calls', count(estimate.calls), `beside ${count(estimate.stored_calls)} already answered`],
    ['Prompt tokens', count(estimate.prompt_tokens), `at most ${count(estimate.most_prompt_tokens)}`],
    [
      'Scoring time',
      seconds === null ? 'unknown' : duration(seconds),
      seconds === null ? 'the server has no rate set' : '',
    ],
    [
      'Cost',
      cost === null ? 'unknown' : dollars(cost),
      mostCost === null ? 'the server has no prices set' : `at most ${dollars(mostCost)}`,
    ],
  ];
  const unread = problems
    .slice(0, LISTED_PROBLEMS)
    .map(({ origin, problem }) => [origin, forCallers(problem)]);
  return html`<section class="card estimate"><h2>Estimate</h2>
<dl class="figures">${figures.map(([name, value, remark]) => html`<div><dt>${name}</dt><dd>${value}<small>${remark}</small></dd></div>`)}</dl>
${estimate.gaps.map((gap) => notice(`Incomplete: ${gap}`))}
${problems.length > 0 && [html`<h3>${counted(problems.length, 'row')} cannot be read${problems.length > unread.length && ', such as'}</h3>`, listTable('Rows that cannot be read', ['Where', 'Why'], unread)]}
${rows > excluded && html`<div class="actions"><button class="primary" form="order" name="start" value="yes">Start the backfill</button></div>`}</section>`;
}
