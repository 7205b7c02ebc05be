import { Router } from 'express';
import { z } from 'zod';
import { table } from '../../../core/report/page/blocks.ts';
import { html } from '../../../core/report/page/html.ts';
import { reviewTables } from '../../../core/report/review-tables.ts';
import type { Queries } from '../../../db/database.ts';
import { reviewLiveRecord } from '../../operations/results/review.ts';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import { sendPage } from './frame.ts';
import { emptyState, field } from './parts.ts';

const Costs = z.object({
  cost_bps: z.preprocess((text) => (text ? Number(text) : undefined), EvaluationSettings.shape.costBps),
});

export function reviewPage(db: Queries): Router {
  return Router().get('/review', async (request, response) => {
    const review = await reviewLiveRecord(db, Costs.parse(request.query).cost_bps);
    const cost = html`<input id="cost_bps" name="cost_bps" inputmode="decimal" size="6" value="${String(review.cost_bps)}">`;
    const none = html`Nothing has been scored live yet. The record begins with the first round of <code>tribunal scheduler</code>.`;
    sendPage(response, {
      title: 'Review',
      section: 'Review',
      body: html`<div class="heading"><div><h1>Review</h1>
<p class="faint">What the desk was told, and what came of it.</p></div>
<form class="actions" action="/review">${field('cost_bps', 'Cost of a trade, in basis points', cost)}<button>Show</button></form></div>
<h2>The live record by month</h2>
${review.months.length > 0 ? reviewTables(review).map(table) : emptyState(none)}`,
    });
  });
}
