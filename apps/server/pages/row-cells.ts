import { thresholdOf } from '../../../core/aggregator/aggregator.ts';
import { predict } from '../../../core/aggregator/predict.ts';
import { whyUnlabelled } from '../../../core/evaluation/scored-row.ts';
import { UNLABELLED_REASONS } from '../../../core/market/target.ts';
import { figure } from '../../../core/report/numbers.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { directionMark, signedReturn } from './parts.ts';

export const PREDICTION_KEY =
  'P(up) is the probability of a rise. A test row is one that training never saw.';

const SAMPLE_WORDS: Record<string, [tag: string, meaning: string]> = {
  train: [
    'fitted, no forecast',
    "This is no forecast, since the aggregator was trained on this row's return.",
  ],
  dev: [
    'fitted, no forecast',
    "This is no forecast, since this row's return helped to choose the aggregator.",
  ],
  test: ['test row', 'This is a test row, so the aggregator never saw its return.'],
  live: ['live forecast', 'It was stored before its return began.'],
};

/** The vote is fitted to nothing, whichever part of the split its row is in. */
export function sampleWords({
  served: { aggregator, sample },
}: PredictedRow): [tag: string, meaning: string] {
  return ((aggregator || sample === 'live') && SAMPLE_WORDS[sample]) || ['', 'It is not a live forecast.'];
}

export function formAndItems({ form, items }: PredictedRow): Markup {
  return html`<small><bdi>${[form, items.join(', ')].filter(Boolean).join(' · ')}</bdi></small>`;
}

export function predictionCell(row: PredictedRow): Markup {
  const { aggregator } = row.served;
  const { up, probability } = predict(aggregator, row.judgments, row.extras);
  // "Up" at a probability under a half would look like a mistake.
  const threshold =
    aggregator && up !== (probability as number) > 0.5 && `threshold ${figure(thresholdOf(aggregator))}`;
  const tag = row.flags.includes('no_judgment') ? 'a judgment is missing (no_judgment)' : sampleWords(row)[0];
  return html`${directionMark(up)}<small>${probability === null ? 'by vote' : `P(up) ${figure(probability)}`}</small><small>${threshold}</small><small>${tag}</small>`;
}

/** A window's return is measured even for a row that brought a return. */
export function hasOwnReturn({ ownReturn, window }: PredictedRow): boolean {
  return Boolean(ownReturn) && !window;
}

export function returnCell(row: PredictedRow): Markup {
  const { target } = row;
  const [value, reason, isOwn] = [row.return, whyUnlabelled(row, target), hasOwnReturn(row)];
  return value === null
    ? html`<span class="faint" title="${UNLABELLED_REASONS[reason ?? 'no_prices']}">none</span>`
    : html`${signedReturn(value, isOwn)}<small>${isOwn ? 'as given' : target}</small>`;
}
