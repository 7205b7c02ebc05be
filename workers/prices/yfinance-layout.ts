import { keyOf } from '../tables/columns.ts';
import { type Batches, type Cells, isBlank, type RawRow } from '../tables/raw-row.ts';

interface TickerColumns {
  ticker: string;
  keys: string[];
  positions: number[];
}

/**
 * `yfinance.download` writes a row of field names and a row of tickers, in either order, and then all tickers
 * side by side. This gives each ticker a row of its own. Any other layout passes through.
 */
export async function* unstackTickers(batches: Batches): Batches {
  let tickers: TickerColumns[] | null | undefined;
  for await (const batch of batches) {
    let rows = batch;
    if (tickers === undefined && batch.length > 0) {
      const start = batch.slice(0, 50).findIndex((row, at) => tickersIn(row, batch[at + 1]));
      tickers = tickersIn(batch[start], batch[start + 1]);
      if (tickers) rows = batch.slice(start + 2);
    }
    const layout = tickers;
    yield layout ? rows.flatMap((row) => ('cells' in row ? unstack(row, layout) : row)) : rows;
  }
}

function tickersIn(first: RawRow | undefined, second: RawRow | undefined): TickerColumns[] | null {
  const [fields, symbols] = ['price', 'ticker'].map((label) =>
    [first, second].find((row): row is Cells => !!row && 'cells' in row && keyOf(row.cells[0]) === label),
  );
  if (!fields || !symbols) return null;
  const tickers = new Map<string, TickerColumns>();
  symbols.cells.forEach((symbol, position) => {
    if (position === 0 || isBlank(symbol)) return;
    const ticker = String(symbol).trim();
    const columns = tickers.get(ticker) ?? { ticker, keys: ['ticker', 'date'], positions: [] };
    columns.keys.push(String(fields.cells[position]));
    columns.positions.push(position);
    tickers.set(ticker, columns);
  });
  return [...tickers.values()];
}

function unstack(row: Cells, tickers: TickerColumns[]): RawRow[] {
  if (row.cells.slice(1).every(isBlank)) return [];
  if (row.cells.length <= (tickers.at(-1)?.positions.at(-1) ?? 0)) {
    return [{ ...row, problem: 'the row has fewer cells than the header' }];
  }
  return tickers.flatMap(({ ticker, keys, positions }): RawRow[] => {
    const cells = positions.map((position) => row.cells[position]);
    if (cells.every(isBlank)) return [];
    return [{ ...row, keys, cells: [ticker, row.cells[0], ...cells] }];
  });
}
