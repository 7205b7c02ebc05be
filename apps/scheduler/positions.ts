import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { returnDates } from '../../core/market/returns.ts';
import { dateInNewYork, formatNewYork } from '../../core/market/time.ts';
import type { Column } from '../../core/report/columns.ts';
import { POSITION_COLUMNS } from '../../core/report/position-columns.ts';
import { type Position, positionsOf } from '../../core/trading/positions.ts';
import { openOf, type TradingRules } from '../../core/trading/rules.ts';
import type { Queries } from '../../db/database.ts';
import { type LivePosition, loadPositions, storePositions } from '../../db/live/positions.ts';
import { loadSightings } from '../../db/live/sightings.ts';
import { loadPredicted, type RunRow } from '../../db/results/run-rows.ts';
import { csvChunks, writeWhole } from '../operations/results/write-results.ts';

/** Longer than any closure of the exchange, so that it spans all the news of one trading day. */
const LOOK_BACK_MS = 10 * 86_400_000;

export const LIVE_POSITION_COLUMNS: Column<LivePosition>[] = [
  ...POSITION_COLUMNS.map(([name]): Column<LivePosition> => [name, ({ cells }) => cells[name] ?? null]),
  ['revision', ({ revision }) => revision],
  ['updated_at', ({ updatedAt }) => formatNewYork(updatedAt.getTime())],
];

type FirmDay = { date: string | null; ticker: string | null };
type Candidate = RunRow & { address: Pick<LivePosition, 'run' | 'position'> };

const keyOf = ({ date, ticker }: FirmDay): string => `${date} ${ticker}`;
const firmDayOf = (row: RunRow): FirmDay => ({ date: returnDates(row).tradable, ticker: row.ticker });

/** Works out the positions of these rows' firms and days anew, from every round. Gives those that changed. */
export async function updatePositions(
  tx: Queries,
  news: RunRow[],
  rules: TradingRules,
  now: number,
): Promise<LivePosition[]> {
  const today = dateInNewYork(now);
  const touched = news.map(firmDayOf).filter(({ date, ticker }) => ticker && date && date >= today);
  if (touched.length === 0) return [];
  const keys = new Set(touched.map(keyOf));
  const stored = await loadPositions(tx, [...new Set(touched.map(({ date }) => date as string))]);
  const earlier = new Map(stored.map((position) => [keyOf(position), position]));
  const rows = await loadCandidates(tx, [...new Set(touched.map(({ ticker }) => ticker as string))], now);
  const changed = positionsOf(rows, rules).flatMap((position) => {
    const before = earlier.get(keyOf(position));
    const next = liveOf(position, (before?.revision ?? 0) + 1, now);
    const stands = before && (now >= openOf(position.date) || isDeepStrictEqual(before.cells, next.cells));
    return keys.has(keyOf(position)) && !stands ? next : [];
  });
  await storePositions(tx, changed);
  return changed;
}

/** The firms' recent rows that were signalled, or never will be for want of a judgment. */
async function loadCandidates(tx: Queries, tickers: string[], now: number): Promise<Candidate[]> {
  const seen = await loadSightings(tx, { tickers, acceptedSince: new Date(now - LOOK_BACK_MS) });
  const byAddress = new Map(seen.map((sighting) => [`${sighting.name} ${sighting.position}`, sighting]));
  return (await loadPredicted(tx, seen)).flatMap((row) => {
    const { run, position, signalledAt } = byAddress.get(`${row.run} ${row.position}`) as (typeof seen)[0];
    const counts = signalledAt !== null || row.flags.includes('no_judgment');
    return counts ? { ...row, signalledAt: signalledAt ?? undefined, address: { run, position } } : [];
  });
}

function liveOf(position: Position<Candidate>, revision: number, now: number): LivePosition {
  const { date, ticker, side, reason, row } = position;
  const cells = Object.fromEntries(POSITION_COLUMNS.map(([name, cell]) => [name, cell(position)]));
  return {
    date,
    ticker: ticker as string,
    side,
    reason,
    ...row.address,
    cells,
    revision,
    updatedAt: new Date(now),
  };
}

/** Writes the file of each day that these rows belong to. It has a folder of its own, so that `*.csv` gives only signals. */
export async function writePositions(db: Queries, signals: string, rows: RunRow[]): Promise<void> {
  const stored = await loadPositions(db, [...new Set(rows.flatMap((row) => firmDayOf(row).date ?? []))]);
  if (stored.length === 0) return;
  const files = [...new Set(stored.map(({ date }) => date))].map((day) => [
    `${day}.csv`,
    csvChunks(
      LIVE_POSITION_COLUMNS,
      stored.filter(({ date }) => date === day),
    ),
  ]);
  await writeWhole(join(signals, 'positions'), Object.fromEntries(files));
}
