import { pastEquals } from '../collections.ts';
import { average } from '../vectors.ts';
import {
  asShares,
  daysOf,
  type Interval,
  intervalsOf,
  observed,
  type Statistic,
  totalOver,
} from './bootstrap.ts';
import type { DatedMove } from './estimate.ts';

const MAX_BINS = 10;
const MIN_BIN_ROWS = 20;

export interface CalibrationBin {
  n: number;
  mean_probability: number;
  share_up: number;
}

/** How good an aggregator's probabilities are, whatever its threshold. */
export interface ProbabilityScores {
  n: number;
  auc: number | null;
  auc_interval: Interval | null;
  brier: number;
  brier_interval: Interval | null;
  /** Of always giving the training rows' share of rises. */
  base_rate_brier: number;
  /** Groups of about equal size, by rising probability. */
  calibration: CalibrationBin[];
}

interface Forecast {
  probability: number;
  up: boolean;
  day: number;
}

/** There must be a row. */
export function probabilityScores(
  rows: DatedMove[],
  probabilities: ArrayLike<number>,
  baseRate: number,
): ProbabilityScores {
  const days = daysOf(rows);
  const forecasts = rows.map(({ up }, at) => ({
    probability: probabilities[at] as number,
    up,
    day: days.ofRow[at] as number,
  }));
  const ranked = forecasts.toSorted((a, b) => a.probability - b.probability);
  const errors = totalOver(days, (at) => ((probabilities[at] as number) - Number(rows[at]?.up)) ** 2);
  const drawn = totalOver(days, () => 1);
  const [auc, brier] = [aucOver(ranked), (draws: Int32Array): number => errors(draws) / drawn(draws)];
  const [aucInterval = null, brierInterval = null] = intervalsOf(days.count, [auc, brier], days.blocks).map(
    asShares,
  );
  const area = observed(days.count, auc);
  return {
    n: rows.length,
    auc: Number.isNaN(area) ? null : area,
    auc_interval: aucInterval,
    brier: observed(days.count, brier),
    brier_interval: brierInterval,
    base_rate_brier: average(rows.map(({ up }) => (baseRate - Number(up)) ** 2)),
    calibration: calibrationOf(ranked),
  };
}

/** The share of pairs of a rise and a fall that are in the right order. A tie counts half. */
function aucOver(ranked: Forecast[]): Statistic {
  const [ups, downs] = [ranked.filter(({ up }) => up), ranked.filter(({ up }) => !up)];
  const upDays = Int32Array.from(ups, ({ day }) => day);
  const downDays = Int32Array.from(downs, ({ day }) => day);
  // For each rise, how many falls are ranked below it, and how many below it or level with it.
  const [under, notOver] = [new Int32Array(upDays.length), new Int32Array(upDays.length)];
  let [low, high] = [0, 0];
  for (const [at, { probability }] of ups.entries()) {
    while ((downs[low]?.probability ?? Number.NaN) < probability) low++;
    while ((downs[high]?.probability ?? Number.NaN) <= probability) high++;
    [under[at], notOver[at]] = [low, high];
  }
  const downsBefore = new Int32Array(downs.length + 1);
  return (draws) => {
    let drawnDowns = 0;
    for (let down = 0; down < downDays.length; down++) {
      drawnDowns += draws[downDays[down] as number] as number;
      downsBefore[down + 1] = drawnDowns;
    }
    let drawnUps = 0;
    let halves = 0;
    for (let up = 0; up < upDays.length; up++) {
      const times = draws[upDays[up] as number] as number;
      drawnUps += times;
      halves +=
        times *
        ((downsBefore[under[up] as number] as number) + (downsBefore[notOver[up] as number] as number));
    }
    return halves / 2 / (drawnUps * drawnDowns);
  };
}

/** Equal probabilities share a bin, or their order would decide what each bin shows. */
function calibrationOf(ranked: Forecast[]): CalibrationBin[] {
  const wanted = Math.max(1, Math.min(MAX_BINS, Math.floor(ranked.length / MIN_BIN_ROWS)));
  const bins: CalibrationBin[] = [];
  for (let bin = 1, start = 0; bin <= wanted; bin++) {
    const end = pastEquals(ranked, Math.floor((ranked.length * bin) / wanted), (each) => each.probability);
    if (end <= start) continue;
    const members = ranked.slice(start, end);
    bins.push({
      n: members.length,
      mean_probability: average(members.map(({ probability }) => probability)),
      share_up: average(members.map(({ up }) => Number(up))),
    });
    start = end;
  }
  return bins;
}
