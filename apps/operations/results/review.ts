import { DEFAULT_SETTINGS } from '../../../core/evaluation/settings.ts';
import { firstPredictions } from '../../../core/evaluation/targets.ts';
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
} from '../../../db/results/review.ts';
import { listSpending } from '../../../db/spending/ledger.ts';

/** The live record of every set-up and version, by month. It calls no model and stores nothing. */
export async function reviewLiveRecord(db: Queries, costBps = DEFAULT_SETTINGS.cost_bps): Promise<Review> {
  const [rounds, spending] = [await listRounds(db, null), await listSpending(db)];
  const timely = (await loadTimelyPredictions(db)).flatMap((made) => {
    const date = returnDates(made)[made.target];
    return date === null ? [] : { ...made, date };
  });
  const record: LiveRecord = {
    positions: await loadSignalledPositions(db),
    predictions: firstPredictions(timely, ({ date }) => date).sort((a, b) => a.date.localeCompare(b.date)),
    rows: await loadLiveRows(db),
    rounds: rounds.map((round) => ({ ...round, date: dateInNewYork(Date.parse(round.started_at)) })),
    spending: spending.filter(({ kind }) => kind === 'live').map((line) => ({ ...line, date: line.day })),
    labels: await countLiveLabels(db),
    trainingLabels: await countTrainingLabels(db),
  };
  return reviewOf(record, costBps);
}
