import { Router } from 'express';
import { z } from 'zod';
import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { note, table, timeTag } from '../../../core/report/page/blocks.ts';
import { type Content, html } from '../../../core/report/page/html.ts';
import { reviewTables } from '../../../core/report/review-tables.ts';
import type { KeptReview, KeptReviews } from '../../operations/results/kept-reviews.ts';
import { EvaluationSettings } from '../../runtime/settings/results.ts';
import { sendPage } from './frame.ts';
import { choiceForm, emptyState, field, liveRegion, problem, underWay } from './parts.ts';
import { queryOf } from './request-values.ts';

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
      lead: 'How the live predictions and their positions turned out, month by month.',
      actions: choiceForm('/review', field('cost_bps', 'Cost of a trade, in basis points', cost)),
      body: liveRegion('review', months(kept), kept.isRenewing),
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
  return [failed, note(html`As of ${timeTag(asOf)}`), reviewTables(review).map(table)];
}
