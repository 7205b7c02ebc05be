import { average } from '../aggregator/scaler.ts';
import {
  type Days,
  daysOf,
  type Interval,
  intervalsOf,
  observed,
  type Statistic,
  totalOver,
} from './bootstrap.ts';
import type { DatedCase } from './estimate.ts';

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
  rows: DatedCase[],
  probabilities: number[],
  baseRate: number,
): ProbabilityScores {
  const days = daysOf(rows);
  const forecasts = rows.map(({ up }, at) => ({
    probability: probabilities[at] as number,
    up,
    day: days.ofRow[at] as number,
  }));
  const ranked = forecasts.toSorted((a, b) => a.probability - b.probability);
  const [auc, brier] = [aucOver(ranked), brierOver(days, forecasts)];
  const [aucInterval = null, brierInterval = null] = intervalsOf(days.count, [auc, brier]);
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
  const day = Int32Array.from(ranked, (forecast) => forecast.day);
  const rose = Float64Array.from(ranked, ({ up }) => Number(up));
  const endsTie = Uint8Array.from(ranked, ({ probability }, at) =>
    Number(probability !== ranked[at + 1]?.probability),
  );
  return (draws) => {
    let [ups, downs, tiedUps, tiedDowns, ordered] = [0, 0, 0, 0, 0];
    for (let at = 0; at < day.length; at++) {
      const times = draws[day[at] as number] as number;
      tiedUps += times * (rose[at] as number);
      tiedDowns += times * (1 - (rose[at] as number));
      if (!endsTie[at]) continue;
      ordered += tiedUps * (downs + tiedDowns / 2);
      ups += tiedUps;
      downs += tiedDowns;
      tiedUps = 0;
      tiedDowns = 0;
    }
    return ordered / (ups * downs);
  };
}

function brierOver(days: Days, forecasts: Forecast[]): Statistic {
  const errors = forecasts.map(({ probability, up }) => (probability - Number(up)) ** 2);
  const [total, rows] = [totalOver(days, (row) => errors[row] as number), totalOver(days, () => 1)];
  return (draws) => total(draws) / rows(draws);
}

/** Equal probabilities share a bin, or their order would decide what each bin shows. */
function calibrationOf(ranked: Forecast[]): CalibrationBin[] {
  const wanted = Math.max(1, Math.min(MAX_BINS, Math.floor(ranked.length / MIN_BIN_ROWS)));
  const bins: CalibrationBin[] = [];
  for (let bin = 1, start = 0; bin <= wanted; bin++) {
    let end = Math.floor((ranked.length * bin) / wanted);
    if (end <= start) continue;
    while (end < ranked.length && ranked[end]?.probability === ranked[end - 1]?.probability) end++;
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
