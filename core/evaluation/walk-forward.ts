import { cutAfter } from './split.ts';
import { resultOf, type Trial, type TrialResult, trialOf } from './trial.ts';

const FIRST_TENTH = 2;
/** Where the test rows begin. */
const TEST_TENTH = 8;

export interface PeriodResult extends TrialResult {
  from: string;
  to: string;
  /** The training and development rows behind this period's aggregator. */
  earlier_rows: number;
}

/**
 * Each tenth of the rows from the third on, predicted by an aggregator that was fitted and chosen on the rows
 * before it. The last two tenths are the test rows: both take the main fit, so nothing is ever fitted to them.
 */
export function walkForward(main: Trial): PeriodResult[] {
  const { train, dev, test } = main.split;
  const rows = [...train, ...dev, ...test];
  const periods: PeriodResult[] = [];
  for (let tenth = FIRST_TENTH; tenth < 10; tenth++) {
    const start = cutAfter(rows, tenth, 10);
    const period = rows.slice(start, cutAfter(rows, tenth + 1, 10));
    const [first, last] = [period[0], period.at(-1)];
    if (!first || !last) continue;
    const earlier = rows.slice(0, start);
    const devStart = cutAfter(earlier, 3, 4);
    const split = { train: earlier.slice(0, devStart), dev: earlier.slice(devStart), test: period };
    const trial = tenth < TEST_TENTH ? trialOf(split) : main;
    periods.push({
      from: first.returnDate,
      to: last.returnDate,
      earlier_rows: trial.split.train.length + trial.split.dev.length,
      ...resultOf(trial, period),
    });
  }
  return periods;
}
