import { type Finding, findingOf } from '../evaluation/estimate.ts';
import { type Portfolio, portfolioOf, type Trade } from '../evaluation/portfolio.ts';
import { TARGETS, type Target } from '../market/target.ts';
import { type LabelCount, type LabelShift, labelShiftsOf } from './label-shifts.ts';
import { countNotTraded, type NotTraded, type Position } from './positions.ts';

/** Each thing of the live record has a New York date, which decides its month. */
type Dated<Thing> = Thing & { date: string };

/** A row of a live run, dated by its round. The times are milliseconds, and null where they are unknown. */
export interface LiveRow {
  acceptedAt: number | null;
  seenAt: number;
  signalledAt: number | null;
  /** `live` if it was predicted before its return began. */
  state: 'live' | 'late' | 'unscored';
}

export interface LiveRecord {
  /** In order of date. */
  positions: (Pick<Position, 'date' | 'side' | 'reason'> & { return: number | null })[];
  /** Those that were stored before their return began, in order of that return's date. */
  predictions: Dated<{ target: Target; up: boolean; return: number | null }>[];
  rows: Dated<LiveRow>[];
  rounds: Dated<{ status: string; tries: number; webhook: string | null }>[];
  spending: Dated<Spending>[];
  labels: Dated<LabelCount>[];
  trainingLabels: LabelCount[];
}

interface Spending {
  calls: number;
  prompt_tokens: number;
  reply_tokens: number;
  /** Null where no model has prices. */
  dollars: number | null;
  unpriced_calls: number;
}

/** In seconds. */
export type Delay = { n: number; median: number; p95: number } | null;

/** Users read this as JSON. */
export interface ReviewPeriod {
  returns: Omit<Portfolio, 'curve'> & { unsettled: number; not_traded: NotTraded };
  accuracy: (Finding & { target: Target; predictions: number })[];
  delay: Record<'accepted_to_seen' | 'seen_to_signalled' | 'accepted_to_signalled', Delay>;
  failures: Record<
    'rounds' | 'retried' | 'feed_failed' | 'incomplete' | 'undelivered' | 'rows' | 'unscored' | 'late',
    number
  >;
  spending: Spending;
  drift: LabelShift[];
}

export interface Review {
  cost_bps: number;
  months: (ReviewPeriod & { month: string })[];
  total: ReviewPeriod;
}

/** What the desk was told and what came of it. Nothing is fitted or predicted anew. */
export function reviewOf(record: LiveRecord, costBps: number): Review {
  const { positions, predictions, rows, rounds, spending } = record;
  const dated = [positions, predictions, rows, rounds, spending].flat();
  const months = [...new Set(dated.map(({ date }) => date.slice(0, 7)))].sort();
  return {
    cost_bps: costBps,
    months: months.map((month) => ({ month, ...periodOf(record, month, costBps) })),
    total: periodOf(record, '', costBps),
  };
}

/** Of the dates that begin with `prefix`. */
function periodOf(record: LiveRecord, prefix: string, costBps: number): ReviewPeriod {
  const within = <Thing>(things: Dated<Thing>[]): Dated<Thing>[] =>
    things.filter(({ date }) => date.startsWith(prefix));
  const rows = within(record.rows);
  return {
    returns: returnsOf(within(record.positions), costBps),
    accuracy: accuracyOf(within(record.predictions)),
    delay: {
      accepted_to_seen: delayOf(rows, 'acceptedAt', 'seenAt'),
      seen_to_signalled: delayOf(rows, 'seenAt', 'signalledAt'),
      accepted_to_signalled: delayOf(rows, 'acceptedAt', 'signalledAt'),
    },
    failures: failuresOf(within(record.rounds), rows),
    spending: spendingOf(within(record.spending)),
    drift: labelShiftsOf(within(record.labels), record.trainingLabels),
  };
}

function returnsOf(positions: LiveRecord['positions'], costBps: number): ReviewPeriod['returns'] {
  const trades = positions.flatMap(({ date, side, return: value }): Trade[] =>
    side === 'no_trade' || value !== null ? [{ date, side, return: value ?? 0 }] : [],
  );
  const { curve: _, ...portfolio } = portfolioOf(trades, costBps);
  return { ...portfolio, unsettled: positions.length - trades.length, not_traded: countNotTraded(positions) };
}

function accuracyOf(predictions: LiveRecord['predictions']): ReviewPeriod['accuracy'] {
  return TARGETS.flatMap((target) => {
    const made = predictions.filter((prediction) => prediction.target === target);
    if (made.length === 0) return [];
    const settled = made.filter((prediction) => prediction.return !== null);
    const moves = settled.map(({ date, return: value }) => ({ returnDate: date, up: (value as number) > 0 }));
    const calls = settled.map(({ up }) => up);
    return { target, predictions: made.length, ...findingOf(moves, calls, 'settled prediction') };
  });
}

type Moment = 'acceptedAt' | 'seenAt' | 'signalledAt';

/** A release that is timed only as before the open can seem later than its sighting, and is left out. */
function delayOf(rows: LiveRow[], from: Moment, to: Moment): Delay {
  const waits = rows.map((row) => ((row[to] ?? Number.NaN) - (row[from] ?? Number.NaN)) / 1000);
  const known = Float64Array.from(waits.filter((wait) => wait >= 0)).sort();
  const at = (share: number): number => known[Math.ceil(share * known.length) - 1] as number;
  return known.length > 0 ? { n: known.length, median: at(0.5), p95: at(0.95) } : null;
}

function failuresOf(rounds: LiveRecord['rounds'], rows: LiveRow[]): ReviewPeriod['failures'] {
  return {
    rounds: rounds.length,
    retried: rounds.filter(({ tries }) => tries > 1).length,
    feed_failed: rounds.filter(({ status }) => status === 'feed_failed').length,
    incomplete: rounds.filter(({ status }) => status === 'incomplete').length,
    undelivered: rounds.filter(({ webhook }) => webhook !== null && webhook !== 'delivered').length,
    rows: rows.length,
    unscored: rows.filter(({ state }) => state === 'unscored').length,
    late: rows.filter(({ state }) => state === 'late').length,
  };
}

function spendingOf(lines: Spending[]): Spending {
  const total = (field: keyof Spending): number => lines.reduce((sum, line) => sum + (line[field] ?? 0), 0);
  return {
    calls: total('calls'),
    prompt_tokens: total('prompt_tokens'),
    reply_tokens: total('reply_tokens'),
    dollars: lines.some(({ dollars }) => dollars !== null) ? total('dollars') : null,
    unpriced_calls: total('unpriced_calls'),
  };
}
