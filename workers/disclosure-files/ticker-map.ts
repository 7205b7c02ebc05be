import { groupBy } from '../../core/collections.ts';
import { mayBeCommonStock, sameTicker, tickerKey } from '../../core/market/ticker.ts';
import { readTable, readWholeTable } from '../tables/read-table.ts';
import { identifierIn, TICKER_HEADERS, tickerIn } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import type { TableSettings } from '../tables/table-settings.ts';

export const CIK_HEADERS = ['cik', 'cik_str', 'central index key'];

/** A firm's ticker from one date to another, both included. Null is open-ended. */
interface TickerPeriod {
  cik: number;
  ticker: string;
  from: string | null;
  to: string | null;
}

/** Between one ticker's last day and the next one's first there may be a long weekend. */
const LONGEST_RENAMING_MS = 7 * 86_400_000;

export const TICKER_MAP_COLUMNS = {
  cik: CIK_HEADERS,
  ticker: TICKER_HEADERS,
  from: ['from', 'from date', 'valid from', 'start', 'start date', 'first date', 'begin', 'since', 'linkdt'],
  to: ['to', 'to date', 'valid to', 'end', 'end date', 'last date', 'until', 'through', 'linkenddt'],
};

/** The user's word on which firm had which ticker when. */
export class TickerMap {
  private readonly byCik: Map<number, TickerPeriod[]>;
  private readonly byTicker: Map<string, TickerPeriod[]>;

  constructor(readonly listings: TickerPeriod[] = []) {
    this.byCik = groupBy(listings, ({ cik }) => cik);
    this.byTicker = groupBy(listings, ({ ticker }) => tickerKey(ticker));
  }

  /**
   * The firm's common stock on a date, in the order of the map's rows. A renamed stock goes by its latest
   * ticker, since vendors give the old one's history to whichever firm has taken it.
   */
  securitiesOf(cik: number, date: string): { ticker: string; tickerThen?: string }[] {
    const common = this.byCik.get(cik)?.filter(({ ticker }) => mayBeCommonStock(ticker)) ?? [];
    return common
      .filter((listing) => covers(listing, date))
      .map((listing) => {
        const { ticker } = latestOf(listing, common);
        const renamed = !sameTicker(ticker, listing.ticker) && !this.isTaken(ticker, date, [cik]);
        return renamed ? { ticker, tickerThen: listing.ticker } : { ticker: listing.ticker };
      });
  }

  holdersOf(ticker: string): TickerPeriod[] {
    return this.byTicker.get(tickerKey(ticker)) ?? [];
  }

  /** Whether, on that date, the ticker belonged to none of these firms but to another. */
  isTaken(ticker: string, date: string, ciks: number[]): boolean {
    const holders = this.holdersOf(ticker).filter((listing) => covers(listing, date));
    return holders.length > 0 && !holders.some((holder) => ciks.includes(holder.cik));
  }
}

function covers({ from, to }: TickerPeriod, date: string): boolean {
  return (from ?? date) <= date && date <= (to ?? date);
}

/** Follows a listing through the ones that begin as it ends. Where several do, none is its heir. */
function latestOf(listing: TickerPeriod, listings: TickerPeriod[]): TickerPeriod {
  const { from: began, to } = listing;
  const heirs = listings.filter(({ from }) => {
    if (!from || !to || from < to || from <= (began ?? '')) return false;
    return Date.parse(from) - Date.parse(to) <= LONGEST_RENAMING_MS;
  });
  return heirs[0] && heirs.length === 1 ? latestOf(heirs[0], listings) : listing;
}

/** One bad row refuses the map: without it, filings would join whatever ticker came next in line. */
export async function readTickerMap(path: string | undefined, settings: TableSettings): Promise<TickerMap> {
  if (!path) return new TickerMap();
  const rows = readTable(path, {
    columns: TICKER_MAP_COLUMNS,
    required: ['cik', 'ticker'],
    dates: ['from', 'to'],
    flags: settings,
  });
  return new TickerMap(await readWholeTable('ticker map', rows, tickerPeriodIn));
}

function tickerPeriodIn(row: TableRow<keyof typeof TICKER_MAP_COLUMNS>): TickerPeriod {
  const [cik, ticker] = [identifierIn(row, 'cik'), tickerIn(row, 'ticker')];
  if (cik === null || ticker === null) throw row.error(cik === null ? 'cik' : 'ticker', 'is empty');
  return { cik, ticker, ...periodIn(row) };
}

export function periodIn<Name extends string>(
  row: TableRow<Name | 'from' | 'to'>,
): Pick<TickerPeriod, 'from' | 'to'> {
  const [from, to] = [row.date('from'), row.date('to')];
  if (from && to && to < from) throw row.error('to', `is before ${from}`);
  return { from, to };
}
