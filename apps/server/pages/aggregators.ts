import { Router } from 'express';
import { z } from 'zod';
import { TARGETS } from '../../../core/market/target.ts';
import { methodName } from '../../../core/report/names.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { notice, tableOf, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { Database } from '../../../db/database.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import { type AggregatorVersion, testResultOf } from '../../operations/models/aggregators.ts';
import {
  promote,
  rollBack,
  type Serving,
  serviceName,
  Unconfirmed,
} from '../../operations/models/promotion.ts';
import type { StudyInChild } from '../../operations/results/child-studies.ts';
import { pathWith } from '../paths.ts';
import { TargetParameter } from '../route.ts';
import { Expectation, PromotionQuery, VersionAddress } from '../routes/aggregators.ts';
import { sendFeedback } from './frame.ts';
import { done, emptyState, field, postButton, select } from './parts.ts';
import { formOf, readForm } from './request-values.ts';

const Training = z.strictObject({
  run: z.string(),
  target: TargetParameter,
  all_rows: z.literal('yes').optional(),
});

export function aggregatorActions(db: Database, study: StudyInChild): Router {
  return Router()
    .post('/aggregators/train', readForm(), async (request, response) => {
      const { run, target, all_rows } = Training.parse((await formOf(request)).values);
      const { name } = await findRun(db, run);
      const { version, incomplete } = await study({ name, train: target, allRows: all_rows !== undefined });
      sendFeedback(response, [
        done(`Stored as version ${version}. Promote it to put it in service.`),
        incomplete && notice(`Its rows are incomplete: ${incomplete}`),
      ]);
    })
    .post('/aggregators/rollback', async (request, response) => {
      const service = await rollBack(db, { ifInService: Expectation.parse(request.query).if_in_service });
      sendFeedback(response, changed(service));
    })
    .post('/aggregators/:version/promote', async (request, response) => {
      const [{ version }, query] = [
        VersionAddress.parse(request.params),
        PromotionQuery.parse(request.query),
      ];
      const conditions = { ifInService: query.if_in_service, strict: query.strict !== 'false' };
      try {
        sendFeedback(response, changed(await promote(db, version, conditions)));
      } catch (error) {
        if (!(error instanceof Unconfirmed)) throw error;
        sendFeedback(response, confirmation(version, error));
      }
    });
}

function changed({ aggregator, warnings }: Serving): Content {
  return [
    done(`Live runs now use ${serviceName(aggregator?.id)}.`),
    warnings.length > 0 && notice(warnings.join(' ')),
  ];
}

function confirmation(version: number, { warnings, inService }: Unconfirmed): Markup {
  const path = pathWith(`/aggregators/${version}/promote`, {
    if_in_service: String(inService),
    strict: 'false',
  });
  return html`<div class="notice"><b>Version ${String(version)} is not in service yet. Please confirm.</b>
<ul>${warnings.map((warning) => html`<li>${warning}</li>`)}</ul>
${postButton(path, `Promote version ${version} anyway`)}</div>`;
}

export function trainForm({ name: run, target: own }: Run): Markup {
  const targets = TARGETS.map((target): [string, string] => [target, `${target} return`]);
  return html`<form class="actions" method="post" action="/aggregators/train"><input type="hidden" name="run" value="${run}">
${field('target', 'Target', select('target', targets, own))}
<label class="check"><input type="checkbox" name="all_rows" value="yes"> refit on all rows</label><button>Train on ${run}</button></form>`;
}

/**
 * Each button names the version that this page saw in service. A Promote that has been pressed gives way to a mark,
 * which keeps its place and the keyboard's focus, so that pressing twice does nothing more.
 */
export function versionsTable(versions: AggregatorVersion[]): Content {
  if (versions.length === 0)
    return emptyState('None is stored yet. A run gets one when it finishes with enough returns.');
  const inService = versions.find(({ promoted }) => promoted)?.version ?? 0;
  const seen = { if_in_service: String(inService) };
  const rows = versions.map((fit) => {
    const [figures, verdict] = testResultOf(fit);
    const path = pathWith(`/aggregators/${fit.version}/promote`, seen);
    return [
      html`<b>${String(fit.version)}</b><small>${timeTag(fit.created_at)}</small>`,
      html`${fit.target}<small>${methodName(fit.method)}</small>`,
      html`<bdi>${fit.models.join(', ')}</bdi>`,
      html`<bdi>${fit.runs.join(', ')}</bdi><small>${counted(fit.train_rows, 'row')}, through ${fit.fitted_through ? html`<time>${fit.fitted_through}</time>` : 'a date that was not stored'}</small>`,
      count(fit.test_rows),
      html`${figures}<small>${verdict}</small>`,
      html`<div class="service">${fit.promoted ? html`<span class="chip positive" tabindex="-1">in service</span>` : postButton(path, 'Promote', `Promote version ${fit.version}`)}</div>`,
    ];
  });
  const head = [
    'Version',
    'Return to predict',
    'Model',
    'Fitted on',
    '#Test rows',
    '#Test balanced accuracy (95%)',
    '#For new filings',
  ];
  return html`${tableOf('Aggregator versions', head, rows)}
<div class="actions serving"><span>In service: ${serviceName(inService)}.</span>${inService > 0 && postButton(pathWith('/aggregators/rollback', seen), 'Roll back')}</div>`;
}
