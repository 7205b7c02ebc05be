import express, { type ErrorRequestHandler, Router } from 'express';
import type { Logger } from 'pino';
import { childStudies, keepFitting } from '../../operations/results/child-studies.ts';
import { KeptReports } from '../../operations/results/kept-reports.ts';
import { KeptReviews } from '../../operations/results/kept-reviews.ts';
import { listHoldups } from '../../operations/runs/holdups.ts';
import type { Intake } from '../../operations/runs/intake.ts';
import type { RecentStatuses } from '../../operations/runs/recent-statuses.ts';
import type { Session } from '../../runtime/connections.ts';
import { packageFile } from '../../runtime/package-file.ts';
import type { ServerSettings } from '../../runtime/settings/services.ts';
import { failureOf, Refusal } from '../failures.ts';
import { aggregatorActions } from './aggregators.ts';
import { backfillPage } from './backfill.ts';
import { backfillsPage } from './backfills.ts';
import { disclosurePage } from './disclosure.ts';
import { evaluationPage } from './evaluation.ts';
import { firmPage } from './firm.ts';
import { sendFeedback, sendPage } from './frame.ts';
import { newBackfillPage } from './new-backfill.ts';
import { linkButton, problem, sentence } from './parts.ts';
import { predictionsDownload } from './prediction-search.ts';
import { predictionsPage } from './predictions.ts';
import { reviewPage } from './review.ts';
import { todayPage } from './today.ts';

export function pages(
  session: Session,
  intake: Intake,
  statuses: RecentStatuses,
  settings: ServerSettings,
): Router {
  const { pipeline, lifetime } = session;
  const { db, log } = pipeline;
  const study = childStudies(db, lifetime);
  keepFitting(session, study);
  return Router()
    .use('/static', express.static(packageFile('apps', 'server', 'static')))
    .use(async (request, response, next) => {
      if (request.method === 'GET') response.locals.holdups = await listHoldups(pipeline);
      next();
    })
    .use(predictionsPage(pipeline), predictionsDownload(db), disclosurePage(pipeline))
    .use(backfillsPage(db, statuses), newBackfillPage(intake, settings), backfillPage(db, statuses, intake))
    .use(evaluationPage(db, statuses, new KeptReports(db, study, lifetime)), aggregatorActions(db, study))
    .use(firmPage(pipeline), todayPage(db), reviewPage(new KeptReviews(db, lifetime)))
    .use(() => {
      throw new Refusal(404, 'there is no such page.');
    })
    .use(showFailure(log));
}

function showFailure(log: Logger): ErrorRequestHandler {
  return (error, request, response, _next) => {
    // A reader who leaves in the middle of a download is no failure.
    if (error?.code === 'ERR_STREAM_PREMATURE_CLOSE') return;
    const { status, message } = failureOf(error, request, log);
    if (response.headersSent || response.destroyed) return void response.destroy();
    response.status(status).removeHeader('Content-Disposition');
    if (request.method === 'POST') return sendFeedback(response, problem(message));
    const title = status === 404 ? 'Not found' : 'This page cannot be shown';
    sendPage(response, { title, lead: sentence(message), body: linkButton('/', 'Go to the predictions') });
  };
}
