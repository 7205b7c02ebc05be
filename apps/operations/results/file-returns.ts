import { isDeepStrictEqual } from 'node:util';
import { TARGETS } from '../../../core/market/target.ts';
import { sameTicker } from '../../../core/market/ticker.ts';
import { type Database, inTransaction } from '../../../db/database.ts';
import { type RunRow, returnFields } from '../../../db/results/run-rows.ts';
import { filledIn, loadReturns, type Returns, storeOutcomes } from '../../../db/runs/members.ts';
import { type Run, requestFit } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';

const ROWS_PER_WRITE = 5000;
/** Half a basis point. A later download of adjusted closes is rounded anew, and is no other set of prices. */
const ROUNDING = 0.00005;

type Priced = Returns & { position: number; stored: Returns | null };

/** Stores the returns that the runs lack. If the files contradict one that they have, it stores none and gives false. */
export async function fillReturns(db: Database, runs: Run[], prices: PriceBook): Promise<boolean> {
  const gaps = new Map<Run, Priced[]>();
  for (const run of runs) {
    const rows = await pricedRows(db, run, prices);
    if (rows.some(contradicts)) return false;
    gaps.set(run, rows.filter(adds));
  }
  for (const [run, rows] of gaps) if (rows.length > 0) await store(db, run, rows, false);
  return true;
}

/** A row that the files do not cover keeps its own return, and is measured against their benchmark. */
export async function replaceReturns(db: Database, run: Run, prices: PriceBook): Promise<void> {
  const rows = await pricedRows(db, run, prices);
  await store(
    db,
    run,
    rows.map((row) => ({ ...row, ...filledIn(row, row.stored ?? row) })),
    true,
  );
}

/** The row as `replaceReturns` would leave it. */
export function withReturnsOf(prices: PriceBook, row: RunRow): RunRow {
  const fresh = prices.outcomesOf({ ...row, ownReturn: row.givenReturn });
  const { outcomes, benchmark } = filledIn({ outcomes: fresh, benchmark: prices.benchmark }, row);
  return { ...row, ...returnFields(outcomes, row.target), benchmark };
}

async function pricedRows(db: Database, run: Run, prices: PriceBook): Promise<Priced[]> {
  return (await loadReturns(db, run.id)).map((row) => ({
    position: row.position,
    outcomes: prices.outcomesOf(row),
    benchmark: prices.benchmark,
    stored: row.outcomes && { outcomes: row.outcomes, benchmark: row.benchmark },
  }));
}

function contradicts({ outcomes, benchmark, stored }: Priced): boolean {
  if (!stored) return false;
  if (benchmark && stored.benchmark && !sameTicker(benchmark, stored.benchmark)) return true;
  return TARGETS.some((target) =>
    (['value', 'benchmark'] as const).some((field) => {
      const [given, known] = [outcomes[target][field], stored.outcomes[target][field]];
      return given !== null && known !== null && Math.abs(given - known) > ROUNDING;
    }),
  );
}

function adds(row: Priced): boolean {
  return !row.stored || !isDeepStrictEqual(filledIn(row.stored, row), row.stored);
}

function store(db: Database, run: Run, rows: Priced[], replace: boolean): Promise<void> {
  return inTransaction(db, async (tx) => {
    for (const benchmark of new Set(rows.map((row) => row.benchmark))) {
      const group = rows.filter((row) => row.benchmark === benchmark);
      for (let start = 0; start < group.length; start += ROWS_PER_WRITE)
        await storeOutcomes(tx, run.id, group.slice(start, start + ROWS_PER_WRITE), benchmark, replace);
    }
    await requestFit(tx, run.id);
  });
}
