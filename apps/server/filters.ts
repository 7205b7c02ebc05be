import { z } from 'zod';
import { TICKER_FRAMES, tickerKey } from '../../core/market/ticker.ts';
import { endOfDay, instantAt, NEW_YORK } from '../../core/market/time.ts';
import type { Queries } from '../../db/database.ts';
import { type PredictionFilter, periodOf } from '../../db/results/prediction-pages.ts';
import { tickersInUse } from '../../db/runs/members.ts';
import { findRun } from '../../db/runs/runs.ts';
import { placeIn, Serial } from './paging.ts';
import { TickerParameter } from './route.ts';

const Place = z.tuple([z.int().min(-6e13).max(2e14), z.int(), Serial, Serial, Serial]);

/** As people write one: also `$AAPL`, `NASDAQ:AAPL` or `AAPL.O`. */
export const TypedTicker = z
  .string()
  .refine((typed) => TickerParameter.safeParse(tickerKey(typed)).success, 'must be a ticker, such as AAPL');

/** The filters that the API and the pages share. Dates are New York's, and both are included. */
export async function predictionFilter(
  db: Queries,
  { run, from, to, cursor }: Partial<Record<'run' | 'from' | 'to' | 'cursor', string>>,
  tickers: string[] | undefined,
): Promise<PredictionFilter> {
  return {
    run: run === undefined ? undefined : await periodOf(db, await findRun(db, run)),
    tickers: tickers && (await storedTickers(db, tickers)),
    releasedFrom: from === undefined ? undefined : instantAt(from, '00:00:00', NEW_YORK),
    releasedBefore: to === undefined ? undefined : endOfDay(to) + 1000,
    after: placeIn(cursor, Place),
  };
}

export function storedTickers(db: Queries, typed: string[]): Promise<string[]> {
  return tickersInUse(db, typed.flatMap(spellingsOf));
}

/** The record keeps a ticker as its source wrote it: `BRK.B` in a file, `BRK-B` from the SEC. */
function spellingsOf(ticker: string): string[] {
  const bare = [...'-./ '].map((mark) => tickerKey(ticker).replaceAll('-', mark));
  return [
    ticker.toUpperCase(),
    ...bare.flatMap((name) => TICKER_FRAMES.map((frame) => frame.replace('*', name))),
  ];
}
