import { Router } from 'express';
import { z } from 'zod';
import { NotFoundError } from '../../../core/errors.ts';
import { answerOf, type Roster, scoreOf } from '../../../core/panel/roster.ts';
import { agentName } from '../../../core/report/names.ts';
import { counted, signedFigure } from '../../../core/report/numbers.ts';
import { note, tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { runsWithTickers } from '../../../db/results/prediction-pages.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { findPredictions } from '../../operations/results/find-predictions.ts';
import { storedTickers, TypedTicker } from '../filters.ts';
import { disclosurePath, firmPath, pathWith } from '../paths.ts';
import { sendPage } from './frame.ts';
import { choiceForm, emptyState, runNotices, subheading } from './parts.ts';
import { LIVE, runField, scopeOf, searchOf } from './prediction-search.ts';
import { queryOf } from './request-values.ts';
import { formAndItems, PREDICTION_KEY, predictionCell, returnCell } from './row-cells.ts';

/** Some fifteen years of a firm's 8-Ks. */
const LATEST = { limit: 200, patienceMs: 1000 };

const Address = z.object({ ticker: TypedTicker });
const Query = z.object({ run: z.string().optional() });

export function firmPage(pipeline: Pipeline): Router {
  const { db } = pipeline;
  return Router().get('/firms/:ticker', async (request, response) => {
    const { ticker } = Address.parse(request.params);
    const holders = await runsWithTickers(db, await storedTickers(db, [ticker]));
    const studies = holders.map((name) => name ?? LIVE);
    const { run = studies[0] } = queryOf(request, Query);
    if (!run) throw new NotFoundError(`no run has a disclosure of ${ticker}.`);
    const search = await searchOf(db, { run, ticker: [ticker] });
    const { rows, reached } = await findPredictions(db, search, LATEST);
    const list = pathWith('/', { run, ticker });
    sendPage(response, {
      title: rows[0]?.ticker ?? ticker,
      section: 'Predictions',
      lead: await scopeOf(pipeline, search),
      actions: choiceForm(firmPath(ticker), runField(studies, run)),
      body: [
        runNotices(search.run?.run),
        rows.length > 0
          ? await history(rows, search.roster)
          : emptyState('This run has no scored disclosure of the firm.'),
        note(
          html`${reached !== null && `These are the latest ${counted(rows.length, 'disclosure')}. `}<a href="${list}">The list of predictions</a> has them all, with the rationales and a download.`,
        ),
      ],
    });
  });
}

async function history(rows: PredictedRow[], roster: Roster): Promise<Content> {
  // The chart library is slow to load, and most servers never draw.
  const { returnsChart, scoresChart } = await import('./firm-charts.ts');
  const head = ['Released', 'Prediction', ...roster.map(({ agent }) => `#${agentName(agent)}`), '#Return'];
  const cells = rows.map((row) => [
    html`<a href="${disclosurePath(row)}">${timeTag(row.releasedAt, row.flags)}</a>${formAndItems(row)}`,
    predictionCell(row),
    ...roster.map((panelist) => signedFigure(scoreOf(panelist, answerOf(row, panelist.agent)))),
    returnCell(row),
  ]);
  return html`<div class="pair firm">${scoresChart(rows, roster)}${returnsChart(rows)}</div>
${subheading('Disclosures and their scores', PREDICTION_KEY)}${tableOf('Disclosures and their scores', head, cells)}`;
}
