import { Router } from 'express';
import { z } from 'zod';
import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { table } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { reviewTables } from '../../../core/report/review-tables.ts';
import type { KeptReview, KeptReviews } from '../../operations/results/kept-reviews.ts';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import { queryOf } from './address.ts';
import { sendPage } from './frame.ts';
import { choiceForm, emptyState, field, liveRegion, moment, problem, underWay } from './parts.ts';

const Costs = z.object({
  cost_bps: z.preprocess((text) => (text ? Number(text) : undefined), EvaluationSettings.shape.costBps),
});

export function reviewPage(reviews: KeptReviews): Router {
  return Router().get('/review', async (request, response) => {
    const { cost_bps: costBps = DEFAULT_SETTINGS.cost_bps } = queryOf(request, Costs);
    const kept = await reviews.current(costBps);
    const cost = html`<input id="cost_bps" name="cost_bps" inputmode="decimal" size="6" value="${String(costBps)}">`;
    sendPage(response, {
      title: 'Review',
      section: 'Review',
      body: html`<div class="heading"><div><h1>Review</h1>
<p class="faint">What the desk was told, and what came of it.</p></div>
${choiceForm('/review', field('cost_bps', 'Cost of a trade, in basis points', cost))}</div>
<h2>The live record by month</h2>
${liveRegion('review', months(kept), kept.isRenewing)}`,
    });
  });
}

function months({ review, asOf, failure }: KeptReview): Content {
  const failed = failure !== null && problem(`the review failed: ${failure}`);
  if (!review) return failed || underWay('Reading the live record. The review will appear here.');
  if (review.months.length === 0)
    return emptyState(
      html`Nothing has been scored live yet. The record begins with the first round of <code>tribunal scheduler</code>.`,
    );
  return [failed, html`<p class="note">As of ${moment(asOf)}</p>`, reviewTables(review).map(table)];
}
