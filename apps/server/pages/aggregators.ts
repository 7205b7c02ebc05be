import { Router } from 'express';
import { z } from 'zod';
import { TARGETS } from '../../../core/market/target.ts';
import { count, figure } from '../../../core/report/numbers.ts';
import { notice } from '../../../core/report/page/blocks.ts';
import { type Content, html, type Markup } from '../../../core/report/page/html.ts';
import type { Queries } from '../../../db/database.ts';
import { promoteAggregator, rollBackPromotion } from '../../../db/results/aggregators.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { AggregatorVersion } from '../../operations/models/aggregators.ts';
import type { StudyInChild } from '../../operations/results/child-studies.ts';
import { Target } from '../route.ts';
import { VersionAddress } from '../routes/aggregators.ts';
import { formBody, formOf } from './form-values.ts';
import { sendOutcome } from './frame.ts';
import { done, emptyState, listTable, moment, postButton, select } from './parts.ts';

const Training = z.strictObject({ run: z.string(), target: Target });

export function aggregatorActions(db: Queries, study: StudyInChild): Router {
  return Router()
    .post('/aggregators/train', formBody(), async (request, response) => {
      const { run, target } = Training.parse((await formOf(request)).values);
      const { name } = await findRun(db, run);
      const { version, incomplete } = await study({ name, train: target });
      sendOutcome(response, [
        done(`Stored as version ${version}. Promote it to put it in service.`),
        incomplete && notice(`Its rows are incomplete: ${incomplete}`),
      ]);
    })
    .post('/aggregators/rollback', async (_request, response) => {
      const previous = await rollBackPromotion(db);
      sendOutcome(
        response,
        done(`Live runs now use ${previous ? `version ${previous.id}` : 'the confidence vote'}.`),
      );
    })
    .post('/aggregators/:version/promote', async (request, response) => {
      const { id } = await promoteAggregator(db, VersionAddress.parse(request.params).version);
      sendOutcome(response, done(`Live runs now use version ${id}.`));
    });
}

export function trainForm({ name: run, target: own }: Run): Markup {
  const targets = TARGETS.map((target): [string, string] => [target, `${target} return`]);
  return html`<form class="actions" method="post" action="/aggregators/train"><input type="hidden" name="run" value="${run}">
<label class="note" for="target">Target</label>${select('target', targets, own)}<button>Train on ${run}</button></form>`;
}

export function versionsTable(versions: AggregatorVersion[]): Content {
  if (versions.length === 0)
    return emptyState('None is stored yet. A run gets one when it finishes with enough returns.');
  const rows = versions.map(({ version, promoted, ...fit }) => [
    html`<b>${String(version)}</b> ${promoted && html`<span class="chip positive">in service</span>`}`,
    fit.target,
    html`${fit.runs.join(', ')}<small>returns through <span class="figure">${fit.returns_through ?? 'n/a'}</span></small>`,
    moment(fit.created_at),
    count(fit.train_rows),
    count(fit.test_rows),
    figure(fit.test_balanced_accuracy),
    promoted
      ? postButton('/aggregators/rollback', 'Roll back')
      : postButton(`/aggregators/${version}/promote`, 'Promote', `Promote version ${version}`),
  ]);
  const head = [
    'Version',
    'Target',
    'Fitted on',
    'Stored',
    '#Training rows',
    '#Test rows',
    '#Test balanced accuracy',
    '#Live scoring',
  ];
  return listTable('Aggregator versions', head, rows);
}
