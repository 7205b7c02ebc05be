import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Router } from 'express';
import { z } from 'zod';
import { InputError, NotFoundError } from '../../../core/errors.ts';
import { notice, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, drawing, html, type Markup } from '../../../core/report/page/html.ts';
import type { Queries } from '../../../db/database.ts';
import { findRun, pageOfRuns, type Run } from '../../../db/runs/runs.ts';
import { aggregatorVersions } from '../../operations/models/aggregators.ts';
import type { KeptReports, Report } from '../../operations/results/kept-reports.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import { pathWith, runPath } from '../paths.ts';
import { trainForm, versionsTable } from './aggregators.ts';
import { FEEDBACK, sendFeedback, sendPage } from './frame.ts';
import { choiceForm, emptyState, liveRegion, postButton, problem, subheading, underWay } from './parts.ts';
import { runField } from './prediction-search.ts';
import { queryOf } from './request-values.ts';
import { statusIfQuick } from './run-parts.ts';

const OFFERED_RUNS = 100;
const FILES = [
  'report.html',
  'predictions.csv',
  'positions.csv',
  'judgments.csv',
  'unscored.csv',
  'evaluation.json',
];
const VERSIONS =
  "An aggregator turns the agents' answers into a prediction. Promote one, and it predicts new filings from then on.";
/** What follows the title in the report's header, and its sections. */
const REPORT_PARTS = /<\/h1>(.*)<\/header>\s*<main>(.*)<\/main>/s;

const Chosen = z.object({ run: z.string(), live: z.literal('yes').optional() });
type Chosen = z.output<typeof Chosen>;

export function evaluationPage(db: Queries, statuses: RecentStatuses, reports: KeptReports): Router {
  async function reportOf(run: Run, { live }: Chosen): Promise<Markup> {
    const status = await statusIfQuick(statuses, run);
    const report = status
      ? await reports.current(run, status, Boolean(live))
      : reports.find(run.name, Boolean(live));
    if (!report || report.writing)
      return liveRegion('report', underWay(`Evaluating ${run.name}. The report will appear here.`));
    const hasEnded = status?.state === 'done' || status?.state === 'incomplete';
    const partial =
      status?.state === 'running' &&
      notice(`${run.name} is still running. This report will be replaced when it ends.`);
    const view = await reportView(report, { run: run.name, live });
    return liveRegion('report', [partial, view], !hasEnded || live !== undefined);
  }

  return Router()
    .post('/evaluation/again', (request, response) => {
      const { run, live } = queryOf(request, Chosen);
      reports.forget(run, Boolean(live));
      sendFeedback(response, null);
    })
    .get('/evaluation/:file', async (request, response) => {
      const [{ run: name, live }, { file }] = [queryOf(request, Chosen), request.params];
      if (!FILES.includes(file)) throw new NotFoundError(`a report's files are ${FILES.join(', ')}.`);
      const run = await findRun(db, name);
      await reports.find(name, Boolean(live))?.writing;
      const report = await reports.current(run, await statuses.fresh(run), Boolean(live));
      await report.writing;
      if (report.failure) throw new InputError(`the evaluation failed: ${report.failure}`);
      response.set('Cache-Control', 'no-store').download(file, `${name}-${file}`, { root: report.folder });
    })
    .get('/evaluation', async (request, response) => {
      const asked = queryOf(request, Chosen.partial());
      const offered = await pageOfRuns(db, { kinds: ['run', 'backfill'], limit: OFFERED_RUNS });
      const run = asked.run ? await findRun(db, asked.run) : offered[0];
      const chosen = run && { ...asked, run: run.name };
      const none = html`There is nothing to evaluate yet. <a href="/backfills/new">Start a backfill</a>; once it is scored and has returns, its report appears here.`;
      sendPage(response, {
        title: 'Evaluation',
        section: 'Evaluation',
        lead: html`How well ${run ? html`the run <a href="${runPath(run.name)}">${run.name}</a>` : 'a run'} predicted returns.`,
        actions: chosen && picker(offered, chosen),
        body: [
          run && chosen ? await reportOf(run, chosen) : emptyState(none),
          subheading('Aggregator versions', VERSIONS, run && trainForm(run)),
          html`<div class="versions">${liveRegion('versions', versionsTable(await aggregatorVersions(db)), false)}${FEEDBACK}</div>`,
        ],
      });
    });
}

function picker(offered: Run[], { run, live }: Chosen): Markup {
  const names = offered.map(({ name }) => name);
  return choiceForm('/evaluation', [
    runField(names, run),
    html`<label class="check"><input type="checkbox" name="live" value="yes"${live !== undefined && html` checked`}> with the live runs</label>`,
  ]);
}

async function reportView({ failure, folder, startedAt }: Report, chosen: Chosen): Promise<Content> {
  const again = postButton(pathWith('/evaluation/again', chosen), 'Evaluate again');
  if (failure) return [problem(`the evaluation failed: ${failure}`), again];
  const [, opening = '', sections = ''] =
    REPORT_PARTS.exec(await readFile(join(folder, 'report.html'), 'utf8')) ?? [];
  // With `download`, a browser would take a page that explains a failure for the file.
  const downloads = FILES.map(
    (file) => html`<a href="${pathWith(`/evaluation/${file}`, chosen)}">${file}</a>`,
  );
  return html`<div class="actions files"><span class="faint">Download</span>${downloads}<span class="faint">Written ${timeTag(startedAt)}</span>${again}</div>
<div class="report">${drawing({ outerHTML: opening + sections })}</div>`;
}
