import type { SettledPosition } from '../evaluation/backtest.ts';
import { formatNewYork } from '../market/time.ts';
import type { Position } from '../trading/positions.ts';
import type { Column } from './columns.ts';

/** The same in the backtest's file, the live desk's and the webhook. */
export const POSITION_COLUMNS: Column<Position>[] = [
  ['date', ({ date }) => date],
  ['ticker', ({ ticker }) => ticker],
  ['position', ({ side }) => side, 'text'],
  ['reason', ({ reason }) => reason, 'text'],
  ['probability', ({ probability }) => probability],
  ['threshold', ({ threshold }) => threshold],
  ['id', ({ row }) => row.id],
  ['disclosures', ({ leans }) => leans.length, 'number'],
  ['cut_off', ({ cutOff }) => formatNewYork(cutOff)],
];

export const BACKTEST_COLUMNS: Column<SettledPosition>[] = [
  ...POSITION_COLUMNS,
  ['return', (held) => held.return],
];

/** By day and then by ticker, so that the same rows give the same file in whatever order they came. */
export function inFileOrder<Held extends Position>(positions: Held[]): Held[] {
  const keyOf = ({ date, ticker, row }: Held): string => `${date} ${ticker ?? ''} ${row.id}`;
  return positions.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
}
