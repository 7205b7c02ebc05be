import { BEFORE_OPEN, formatNewYork } from '../market/time.ts';
import {
  type Candidate,
  countNotTraded,
  type NotTraded,
  type Position,
  positionsOf,
} from '../trading/positions.ts';
import { type Portfolio, portfolioOf } from './portfolio.ts';
import type { JudgedRow } from './scored-row.ts';
import { rulesOf, type Settings } from './settings.ts';
import type { Trial } from './trial.ts';

/** A position with its security's return from that open to the close. */
export type SettledPosition = Position & { return: number };

export interface Backtest extends Portfolio {
  /** The test rows. */
  n: number;
  not_traded: NotTraded;
  /** Rows with no release time, which could not be held to the schedule. */
  untimed: number;
  /** Of the rows that are too late, those known only as before the open. Absent if there are none. */
  before_open?: number;
}

/** Trades the test rows of the tradable return as the desk would have. */
export function backtestOf(
  rows: JudgedRow[],
  { fit, split: { test } }: Trial,
  settings: Settings,
): { portfolio: Backtest | null; positions: SettledPosition[] } {
  if (!fit || test.length === 0) return { portfolio: null, positions: [] };
  const served = { aggregator: fit.chosen };
  const candidates = test.map((row): Candidate & { return: number } => {
    const { releasedAt, form, flags } = rows[row.position] as JudgedRow;
    const { id, ticker, judgments, extras, returnDate: pricedOn } = row;
    return { id, ticker, releasedAt, form, flags, judgments, extras, served, pricedOn, return: row.return };
  });
  const positions = positionsOf(candidates, rulesOf(settings)).map((position) => ({
    ...position,
    return: (position.leans.at(-1) ?? position).row.return,
  }));
  const leans = positions.flatMap((position) => position.leans);
  const beforeOpen = leans.filter(
    ({ reason, row }) =>
      reason === 'too_late' && formatNewYork(row.releasedAt as number).includes(BEFORE_OPEN),
  ).length;
  const portfolio = {
    n: test.length,
    not_traded: countNotTraded(leans),
    ...(beforeOpen > 0 && { before_open: beforeOpen }),
    untimed: candidates.filter(({ releasedAt }) => releasedAt === undefined).length,
    ...portfolioOf(positions, settings.cost_bps),
  };
  return { portfolio, positions };
}
