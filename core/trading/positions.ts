/**
 * Turns predictions into positions, for the backtest and the live desk alike:
 *
 *   const rules = { dead_band: deadBand, schedule: scheduleOf({ poll, preOpenAt }) };
 *   const positions = positionsOf(rows.map((row) => ({ ...row, signalledAt })), rules);
 *   csvChunks(POSITION_COLUMNS, inFileOrder(positions));   // core/report/position-columns.ts
 *
 * Give it all of a firm's rows for a day, from every round, since they make one position together. A scored row of the
 * record is a `Candidate` as it is, once it has its served extras. Include the rows that lack a judgment or a
 * prediction: they are not traded, and say so. A row that comes too late never changes a position that others made.
 * A source with no timetable, such as a watched folder, has `poll: 0`, and only `signalledAt` then makes a row late.
 */
import { type Aggregator, type Extras, thresholdOf } from '../aggregator/aggregator.ts';
import { predict } from '../aggregator/predict.ts';
import { type Opinions, ROUNDING_ERROR, viewsIn } from '../aggregator/votes.ts';
import { recordOf } from '../collections.ts';
import type { Flag } from '../disclosure/disclosure.ts';
import { knownAt, returnDates } from '../market/returns.ts';
import { cutOffOf, openOf, type TradingRules } from './rules.ts';

/** Of several that hold for a row, the first is given. Each follows a count of rows. */
export const NO_TRADE_REASONS = {
  no_ticker: 'without a ticker',
  too_late: 'too late for the open',
  no_judgment: 'without a judgment',
  all_neutral: 'called neutral by every agent',
  dead_band: 'within the dead band',
  disagreement: "tied with the firm's others of that day",
} as const;
export type NoTradeReason = keyof typeof NO_TRADE_REASONS;

export type NotTraded = Record<NoTradeReason, number>;
const REASONS = Object.keys(NO_TRADE_REASONS) as NoTradeReason[];

export type Side = 'long' | 'short' | 'no_trade';

export interface Candidate {
  id: string;
  ticker?: string | null | undefined;
  /** Where it is unknown, as in some judgments files, the row is taken to be in time. */
  releasedAt?: number | undefined;
  form?: string | null | undefined;
  flags?: Flag[] | undefined;
  judgments?: Opinions | undefined;
  extras?: Extras | undefined;
  /** What predicts it; a null aggregator is the vote. Absent while the row has no prediction. */
  served?: { aggregator: Aggregator | null } | undefined;
  /** When the live desk sent its prediction. At the open or after, that is too late whatever the schedule. */
  signalledAt?: number | undefined;
  /** The backtest's: the day of the row's tradable return. Such a row has prices, and so needs no ticker. */
  pricedOn?: string | undefined;
}

/** What one row asks for. */
export interface Lean<Row> {
  row: Row;
  side: Side;
  reason: NoTradeReason | null;
  /** Null for the vote, and without a prediction. */
  probability: number | null;
  threshold: number | null;
}

/** A firm's day. Its `row` and the figures are those of the latest disclosure that gives its side or its reason. */
export interface Position<Row = Candidate> extends Lean<Row> {
  /** The trading day, from whose open to whose close it is held. */
  date: string;
  ticker: string | null;
  cutOff: number;
  /** All of the firm's rows for that day. */
  leans: Lean<Row>[];
}

interface Day {
  date: string;
  open: number;
  cutOff: number;
}

/** One for each firm and day, in the order of their first rows. A row outside the trading calendar has none. */
export function positionsOf<Row extends Candidate>(rows: Row[], rules: TradingRules): Position<Row>[] {
  const days = new Map<string, Day>();
  const firms = new Map<string | number, { day: Day; leans: Lean<Row>[] }>();
  for (const [at, row] of rows.entries()) {
    const date = dateOf(row);
    if (date === null) continue;
    const day = days.get(date) ?? { date, open: openOf(date), cutOff: cutOffOf(date, rules.schedule) };
    days.set(date, day);
    const key = row.ticker ? `${date} ${row.ticker}` : at;
    const firm = firms.get(key) ?? { day, leans: [] };
    firms.set(key, firm);
    firm.leans.push(leanOf(row, day, rules));
  }
  return [...firms.values()].map(({ day, leans }) => positionOf(day, leans));
}

export function countNotTraded(leans: Pick<Position, 'reason'>[]): NotTraded {
  return recordOf(REASONS, (each) => leans.filter(({ reason }) => reason === each).length);
}

function dateOf({ pricedOn, releasedAt, form = null, flags = [] }: Candidate): string | null {
  return pricedOn ?? (releasedAt === undefined ? null : returnDates({ releasedAt, form, flags }).tradable);
}

function leanOf<Row extends Candidate>(row: Row, day: Day, rules: TradingRules): Lean<Row> {
  const { judgments, served, flags = [] } = row;
  const needsView = !rules.trades_without_view;
  const isJudged = judgments && served && !(needsView && flags.includes('no_judgment'));
  const { probability = null, up = false } = isJudged
    ? predict(served.aggregator, judgments, row.extras)
    : {};
  const threshold = isJudged && served.aggregator ? thresholdOf(served.aggregator) : null;
  const whyNot = (): NoTradeReason | null => {
    if (!row.ticker && !row.pricedOn) return 'no_ticker';
    if (isTooLate(row, day)) return 'too_late';
    if (!isJudged) return 'no_judgment';
    if (needsView && viewsIn(judgments).every(({ label }) => label === 'neutral')) return 'all_neutral';
    if (probability === null || threshold === null || rules.dead_band === 0) return null;
    return Math.abs(probability - threshold) <= rules.dead_band + ROUNDING_ERROR ? 'dead_band' : null;
  };
  const reason = whyNot();
  const side = up ? 'long' : 'short';
  return { row, side: reason ? 'no_trade' : side, reason, probability, threshold };
}

function isTooLate({ releasedAt, form = null, flags = [], signalledAt }: Candidate, day: Day): boolean {
  if (signalledAt !== undefined && signalledAt >= day.open) return true;
  // To the second, as the result files give a release.
  return (
    releasedAt !== undefined &&
    knownAt({ releasedAt: releasedAt - (releasedAt % 1000), form, flags }) > day.cutOff
  );
}

/** A firm is held on the side that most of its rows take, and not at all if they tie. */
function positionOf<Row extends Candidate>({ date, cutOff }: Day, own: Lean<Row>[]): Position<Row> {
  const on = (side: Side): Lean<Row>[] => own.filter((lean) => lean.side === side);
  const [long, short] = [on('long'), on('short')];
  const isTied = long.length === short.length;
  const leans = own.map(
    (lean): Lean<Row> =>
      isTied && !lean.reason ? { ...lean, side: 'no_trade', reason: 'disagreement' } : lean,
  );
  // Of the rows that are not traded, those that came nearest to it speak for the day.
  const nearest = REASONS.findLast((each) => leans.some(({ reason }) => reason === each));
  const winners = long.length > short.length ? long : short;
  const deciding = isTied ? leans.filter(({ reason }) => reason === nearest) : winners;
  const latest = deciding.reduce((a, b) => (isLater(b.row, a.row) ? b : a));
  return { ...latest, date, ticker: latest.row.ticker ?? null, cutOff, leans };
}

function isLater(a: Candidate, b: Candidate): boolean {
  return a.releasedAt === b.releasedAt ? a.id > b.id : (a.releasedAt ?? 0) > (b.releasedAt ?? 0);
}
