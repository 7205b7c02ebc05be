import { sql } from 'drizzle-orm';
import { type Prediction, predict } from '../../../core/aggregator/predict.ts';
import { dictionaryTones } from '../../../core/evaluation/dictionary.ts';
import { extrasReader } from '../../../core/evaluation/extras.ts';
import { returnStart } from '../../../core/market/returns.ts';
import { awaitsTone, type Case, loadCases, storePredictions } from '../../../db/results/predictions.ts';
import { predictions } from '../../../db/schema/results.ts';
import type { Stage } from '../../queue/stage.ts';
import type { Host } from '../host.ts';

const TASK = { name: 'aggregate', queue: 'aggregate' };

/** `startsAt` is when the return begins, for a prediction that can be a live forecast, and otherwise null. */
type Predicted = Prediction & { version: number | null; startsAt: number | null };

/** Combines a disclosure's judgments. It stores each live run's prediction, and the confidence vote. */
export const aggregate: Stage<Case, Predicted[], Host> = {
  role: TASK.name,
  tasksPerJob: 64,
  gatherMs: 100,
  tasks: {
    // FinBERT's result moves the disclosure on again, so a live run that needs it loses no time.
    stored: sql`exists (
      select from ${predictions} p where p.disclosure = asked.disclosure and p.setup = asked.setup
        and p.aggregator is not distinct from asked.aggregator) or ${awaitsTone(sql`asked`)}`,
    missing: (isNotDue: boolean) => (isNotDue ? [] : [TASK]),
  },
  load: loadCases,
  serve: ({ serves }) => (serves(TASK.name) ? [{ ...TASK, concurrency: 64, handle: predictAll }] : []),

  store(tx, done) {
    // The clock is read here and not by the handler, since a result may wait long for the database.
    const madeAt = new Date();
    return storePredictions(
      tx,
      done.flatMap(({ task, result }) =>
        result.map(({ probability, up, version, startsAt }) => ({
          disclosure: task.subject,
          setup: task.setup,
          aggregator: version,
          sample: startsAt !== null && madeAt.getTime() < startsAt ? 'live' : 'later',
          probability,
          up,
          madeAt,
        })),
      ),
    );
  },
};

async function predictAll({ judgments, others, roster, live, text }: Case): Promise<Predicted[]> {
  // A prediction that rests on a placeholder is no forecast.
  const answers = Object.values({ ...judgments, ...others });
  const isJudged = answers.every(({ confidenceSource }) => confidenceSource !== 'violation');
  const forecasts = live.map((wish) => {
    const tones = wish.dictionary && dictionaryTones(wish.dictionary, text);
    return {
      ...predict(wish.model, judgments, extrasReader(roster, wish.features)({ ...wish, ...tones, others })),
      version: wish.version,
      startsAt: isJudged ? returnStart(wish, wish.target) : null,
    };
  });
  return [...forecasts, { ...predict(null, judgments), version: null, startsAt: null }];
}
