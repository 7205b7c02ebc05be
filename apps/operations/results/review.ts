import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { returnDates } from '../../../core/market/returns.ts';
import { dateInNewYork } from '../../../core/market/time.ts';
import { type LiveRecord, type Review, reviewOf } from '../../../core/trading/review.ts';
import type { Queries } from '../../../db/database.ts';
import { listRounds } from '../../../db/live/rounds.ts';
import {
  countLiveLabels,
  countTrainingLabels,
  loadLiveRows,
  loadSignalledPositions,
  loadTimelyPredictions,
  type TimelyPrediction,
} from '../../../db/results/review.ts';
import { listSpending } from '../../../db/spending/ledger.ts';

/** The live record of every set-up and version, by month. It calls no model and stores nothing. */
export async function reviewLiveRecord(db: Queries, costBps = DEFAULT_SETTINGS.cost_bps): Promise<Review> {
  const [rounds, spending] = [await listRounds(db, null), await listSpending(db)];
  const record: LiveRecord = {
    positions: await loadSignalledPositions(db),
    predictions: firstPredictions(await loadTimelyPredictions(db)),
    rows: await loadLiveRows(db),
    rounds: rounds.map((round) => ({ ...round, date: dateInNewYork(Date.parse(round.started_at)) })),
    spending: spending.filter(({ kind }) => kind === 'live').map((line) => ({ ...line, date: line.day })),
    labels: await countLiveLabels(db),
    trainingLabels: await countTrainingLabels(db),
  };
  return reviewOf(record, costBps);
}

/** A corrected text, or a second aggregator's view of it, is one more prediction of the same return. */
function firstPredictions(made: TimelyPrediction[]): LiveRecord['predictions'] {
  const first = new Map<string, LiveRecord['predictions'][number]>();
  for (const prediction of made) {
    const date = returnDates(prediction)[prediction.target];
    const key = JSON.stringify([prediction.id, prediction.ticker, date]);
    if (date !== null && !first.has(key)) first.set(key, { ...prediction, date });
  }
  return [...first.values()].sort((a, b) => a.date.localeCompare(b.date));
}
