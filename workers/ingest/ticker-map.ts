import { InputError } from '../../core/errors.ts';
import { mayBeCommonStock, tickerKey } from '../../core/market/ticker.ts';
import { attempt, readTable } from '../tables/read-table.ts';
import { identifierIn, TICKER_HEADERS, tickerIn } from '../tables/security-cells.ts';
import type { TableFlags } from '../tables/table-flags.ts';
import type { TableRow } from '../tables/table-row.ts';

export const CIK_HEADERS = ['cik', 'cik_str', 'central index key'];

/** A firm's ticker from one date to another, both included. Null is open-ended. */
export interface Listing {
  cik: number;
  ticker: string;
  from: string | null;
  to: string | null;
}

const COLUMNS = {
  cik: CIK_HEADERS,
  ticker: TICKER_HEADERS,
  from: ['from', 'from date', 'valid from', 'start', 'start date', 'first date', 'begin', 'since', 'linkdt'],
  to: ['to', 'to date', 'valid to', 'end', 'end date', 'last date', 'until', 'through', 'linkenddt'],
};

/** The user's word on which firm had which ticker when. */
export class TickerMap {
  private readonly byCik = new Map<number, Listing[]>();
  private readonly byTicker = new Map<string, Listing[]>();

  constructor(listings: Listing[] = []) {
    for (const listing of listings) {
      const { cik, ticker } = listing;
      if (!this.byCik.get(cik)?.push(listing)) this.byCik.set(cik, [listing]);
      if (!this.byTicker.get(tickerKey(ticker))?.push(listing))
        this.byTicker.set(tickerKey(ticker), [listing]);
    }
  }

  /** The firm's common stock on a date, in the order of the map's rows. */
  tickersOf(cik: number, date: string): string[] {
    const listings = this.byCik.get(cik)?.filter((listing) => covers(listing, date)) ?? [];
    return listings.map((listing) => listing.ticker).filter(mayBeCommonStock);
  }

  /** Whether, on that date, the ticker belonged to none of these firms but to another. */
  isTaken(ticker: string, date: string, ciks: number[]): boolean {
    const holders = this.byTicker.get(tickerKey(ticker))?.filter((listing) => covers(listing, date)) ?? [];
    return holders.length > 0 && !holders.some((holder) => ciks.includes(holder.cik));
  }
}

function covers({ from, to }: Listing, date: string): boolean {
  return (from ?? date) <= date && date <= (to ?? date);
}

/** One bad row refuses the map: without it, filings would join whatever ticker came next in line. */
export async function readTickerMap(path: string, flags: TableFlags): Promise<TickerMap> {
  const listings: Listing[] = [];
  const rows = readTable(path, {
    columns: COLUMNS,
    required: ['cik', 'ticker'],
    dates: ['from', 'to'],
    flags,
  });
  for await (const row of rows) {
    const listing = 'problem' in row ? row : attempt(row, () => listingIn(row));
    if ('problem' in listing) {
      throw new InputError(`The ticker map cannot be used, at ${listing.origin}: ${listing.problem}.`);
    }
    listings.push(listing);
  }
  return new TickerMap(listings);
}

function listingIn(row: TableRow<keyof typeof COLUMNS>): Listing {
  const [cik, ticker] = [identifierIn(row, 'cik'), tickerIn(row, 'ticker')];
  if (cik === null || ticker === null) throw row.error(cik === null ? 'cik' : 'ticker', 'is empty');
  const [from, to] = [row.date('from'), row.date('to')];
  if (from && to && to < from) throw row.error('to', `is before ${from}`);
  return { cik, ticker, from, to };
}
