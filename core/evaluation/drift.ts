import { probabilitiesOf } from '../aggregator/design.ts';
import { compact, pastEquals } from '../collections.ts';
import { type Abnormal, abnormalOn } from '../market/abnormal-returns.ts';
import { lengthOf, type Window, type WindowPlan, windowName } from '../market/event-windows.ts';
import { answerOf, type Roster, scoreOf } from '../panel/roster.ts';
import type { FullRow } from '../report/columns.ts';
import { average, sumOf } from '../vectors.ts';
import {
  areEnough,
  blocksFilledBy,
  blockVariance,
  type Interval,
  NORMAL_QUANTILE,
  wideningOf,
} from './bootstrap.ts';
import type { Study } from './evaluate.ts';

/** Every plot has the week before the event, where a leak or a late time stamp would show. */
const FIRST_DAY = -5;
const FIFTHS = 5;
const MIN_ROWS = 10;
export const FITTED_SCORE = 'probability';

export interface Mean {
  mean: number;
  /** 95%. Null on too few days. */
  interval: Interval | null;
}

export interface Curve {
  /** The abnormal return from the first day on, for each of the `days`. */
  path: Mean[];
  /** By the windows' names. */
  windows: Record<string, Mean>;
}

/** Users read this as JSON. */
export interface ScoreDrift {
  /** Its column. The aggregator's is `probability`. */
  score: string;
  rows: 'test' | 'all';
  n: number;
  /** From the lowest scores up. Equal scores share a fifth, so some may be absent. */
  fifths: ({ fifth: number; n: number; mean_score: number } & Curve)[];
  top_less_bottom: Curve;
}

export interface Drift {
  days: number[];
  /** The rows that have an abnormal return on every one of the days. No other row is in any curve. */
  n: number;
  scores: ScoreDrift[];
  /** A sentence for each score that has no curves. */
  left_out: string[];
}

interface Score {
  name: string;
  /** For each row. Null leaves the row out. */
  values: (number | null)[];
}

/** The rows of one fifth, and how many of them fall on each trading day from the first row's on. */
interface Fifth {
  drift: ScoreDrift['fifths'][number];
  rows: Int32Array;
  perDay: Int32Array;
  days: number[];
}

/** `fitted` is the fit to these very rows. */
export function driftOf(rows: FullRow[], fitted: Study, roster: Roster, { windows }: WindowPlan): Drift {
  const from = Math.min(FIRST_DAY, ...windows.map((window) => window.from));
  const to = Math.max(0, ...windows.map((window) => window.to));
  const days = Array.from({ length: lengthOf({ from, to }) }, (_, at) => from + at);
  const isWhole = rows.map(
    ({ windows: { abnormal } = {} }) => !!abnormal && !Number.isNaN(sumOver(abnormal, { from, to })),
  );
  const whole = rows.filter((_, at) => isWhole[at]);
  const events = whole.map((row) => row.windows?.abnormal as Abnormal);
  const firstDay = events.reduce((first, { day }) => Math.min(first, day), Infinity);
  const dayOfRow = Int32Array.from(events, ({ day }) => day - firstDay);

  const isTest = fitted.samples.filter((_, at) => isWhole[at]).map((sample) => sample === 'test');
  const left_out: string[] = [];
  const sorts = scoresOf(whole, isTest, fitted, roster).flatMap((score) => {
    const groups = fifthsOf(score, dayOfRow);
    const n = sumOf(groups.map((group) => group.rows.length));
    const rows = score.name === FITTED_SCORE ? 'test' : 'all';
    if (n < MIN_ROWS || groups.length < 2) {
      const cause =
        n < MIN_ROWS
          ? `under ${MIN_ROWS} ${rows === 'test' ? 'test ' : ''}rows have it and every day`
          : 'it hardly varies';
      left_out.push(`${score.name} has no curves: ${cause}.`);
      return [];
    }
    const fifths = groups.map((group) => group.drift);
    const top_less_bottom: Curve = { path: [], windows: {} };
    const drift: ScoreDrift = { score: score.name, rows, n, fifths, top_less_bottom };
    return { groups, drift };
  });

  const measure = (returns: Float64Array, length: number, note: (curve: Curve, mean: Mean) => void): void => {
    for (const { groups, drift } of sorts) {
      const means = meansOf(groups, returns, dayOfRow, length);
      for (const [at, curve] of [...drift.fifths, drift.top_less_bottom].entries())
        note(curve, means[at] as Mean);
    }
  };
  const cumulated = new Float64Array(events.length);
  for (const [at, day] of days.entries()) {
    events.forEach((event, row) => {
      (cumulated[row] as number) += abnormalOn(event, day);
    });
    measure(cumulated, at + 1, (curve, mean) => curve.path.push(mean));
  }
  for (const window of windows) {
    const returns = Float64Array.from(events, (event) => sumOver(event, window));
    measure(returns, lengthOf(window), (curve, mean) =>
      Object.assign(curve.windows, { [windowName(window)]: mean }),
    );
  }
  return { days, n: whole.length, scores: sorts.map(({ drift }) => drift), left_out };
}

function sumOver(event: Abnormal, { from, to }: Window): number {
  let sum = 0;
  for (let day = from; day <= to; day++) sum += abnormalOn(event, day);
  return sum;
}

function scoresOf(rows: FullRow[], isTest: boolean[], { aggregator }: Study, roster: Roster): Score[] {
  const probabilities = aggregator && probabilitiesOf(aggregator, rows);
  const fitted = probabilities && {
    name: FITTED_SCORE,
    values: isTest.map((counts, at) => (counts ? (probabilities[at] as number) : null)),
  };
  const agents = roster.map((panelist) => ({
    name: `${panelist.agent}_score`,
    values: rows.map((row) => scoreOf(panelist, answerOf(row, panelist.agent))),
  }));
  const tones = [
    { name: 'finbert_tone', values: rows.map((row) => row.finbertTone) },
    { name: 'dictionary_tone', values: rows.map((row) => row.dictionaryTone ?? null) },
  ].filter(({ values }) => values.some((value) => value !== null));
  return compact([fitted, ...agents, ...tones]);
}

/** Equal scores go to the fifth of their middle rank, or the order of the rows would decide what a curve shows. */
function fifthsOf({ values }: Score, dayOfRow: Int32Array): Fifth[] {
  const scoreAt = (row: number): number => values[row] as number;
  const ranked = [...values.keys()]
    .filter((row) => values[row] !== null)
    .sort((a, b) => scoreAt(a) - scoreAt(b));
  const members = Array.from({ length: FIFTHS }, (): number[] => []);
  for (let start = 0, end = 0; start < ranked.length; start = end) {
    end = pastEquals(ranked, start + 1, scoreAt);
    const fifth = members[Math.floor((FIFTHS * (start + end)) / 2 / ranked.length)];
    for (let at = start; at < end; at++) fifth?.push(ranked[at] as number);
  }
  const span = dayOfRow.reduce((last, day) => Math.max(last, day), 0) + 1;
  return members.flatMap((rows, at) => {
    if (rows.length === 0) return [];
    const perDay = new Int32Array(span);
    for (const row of rows) (perDay[dayOfRow[row] as number] as number)++;
    return {
      drift: { fifth: at + 1, n: rows.length, mean_score: average(rows.map(scoreAt)), path: [], windows: {} },
      rows: Int32Array.from(rows).sort(),
      perDay,
      days: [...perDay.keys()].filter((day) => perDay[day]),
    };
  });
}

/** Each group's mean of returns that are `length` days long, and then the last group's less the first's. */
function meansOf(groups: Fifth[], returns: Float64Array, dayOfRow: Int32Array, length: number): Mean[] {
  const parts = groups.map(({ rows, perDay, days }) => {
    const sums = new Float64Array(perDay.length);
    for (const row of rows) (sums[dayOfRow[row] as number] as number) += returns[row] as number;
    const mean = sumOf(sums) / rows.length;
    const deviations = sums.map((sum, day) => (sum - mean * (perDay[day] as number)) / rows.length);
    return { mean, deviations, blocks: blocksFilledBy(days, length) };
  });
  const [bottom, top] = [parts[0], parts.at(-1)] as [(typeof parts)[number], (typeof parts)[number]];
  const difference = {
    mean: top.mean - bottom.mean,
    deviations: top.deviations.map((deviation, day) => deviation - (bottom.deviations[day] as number)),
    blocks: {
      length,
      count: Math.min(top.blocks.count, bottom.blocks.count),
      days: Math.min(top.blocks.days, bottom.blocks.days),
    },
  };
  return [...parts, difference].map(({ mean, deviations, blocks }) => {
    if (!areEnough(blocks)) return { mean, interval: null };
    const margin = NORMAL_QUANTILE * wideningOf(blocks) * Math.sqrt(blockVariance(deviations, length));
    return { mean, interval: [mean - margin, mean + margin] };
  });
}
