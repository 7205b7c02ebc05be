import { InputError } from '../../../core/errors.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { firstFew } from '../../../core/quoted.ts';
import type { TickerMap } from '../../disclosure-files/ticker-map.ts';
import type { TableSettings } from '../../tables/table-settings.ts';
import type { EdgarClient } from './client.ts';
import { ListingRetries, type ListingWaits } from './listing-retries.ts';
import { firmNamed, type NamedFirm, readUniverse } from './universe-file.ts';

/** Its ticker is the one that the user asked for. */
export type Firm = NamedFirm & { cik: number };

interface AskedFirms {
  tickers?: string[] | undefined;
  ciks?: number[] | undefined;
  /** A table with a ticker or a CIK and optional dates of membership, or a bare list. */
  universe?: string | undefined;
  map: TickerMap;
}

/** The user's map, with its dates, beats the SEC's list. The list is fetched only if a ticker needs it. */
export async function identifyFirms(
  client: EdgarClient,
  { tickers = [], ciks = [], universe, map }: AskedFirms,
  settings: TableSettings,
  signal: AbortSignal,
  waiting?: ListingWaits,
): Promise<{ firms: Firm[]; unknown: string[] }> {
  const asked = [
    ...[...tickers, ...ciks.map(String)].map(askedFirm),
    ...(universe === undefined ? [] : await readUniverse(universe, settings)),
  ];
  const needsList = asked.some(({ cik, ticker }) => !cik && map.holdersOf(ticker ?? '').length === 0);
  const list = needsList
    ? await new ListingRetries(signal, waiting).ask((own) => client.tickerList(own))
    : [];
  const cikByTicker = new Map(list.toReversed().map(({ cik, ticker }) => [tickerKey(ticker), cik]));

  const firms = new Map<string, Firm>();
  const unknown = new Set<string>();
  for (const named of asked) {
    const found = firmsOf(named, map, cikByTicker);
    if (found.length === 0) unknown.add(named.ticker ?? '');
    for (const firm of found) firms.set(JSON.stringify([firm.cik, firm.ticker, firm.from, firm.to]), firm);
  }
  return { firms: [...firms.values()], unknown: [...unknown] };
}

export function describeUnknown(tickers: string[]): string {
  return `the SEC lists no ${firstFew(tickers, 20)} today; for a delisted or renamed firm, give its CIK.`;
}

function askedFirm(name: string): NamedFirm {
  const named = firmNamed(name.trim());
  if (!named) throw new InputError(`${JSON.stringify(name)} is neither a ticker nor a CIK.`);
  return named;
}

function firmsOf(named: NamedFirm, map: TickerMap, cikByTicker: Map<string, number>): Firm[] {
  const { ticker } = named;
  const holders = named.cik ? [] : map.holdersOf(ticker ?? '');
  if (holders.length === 0) {
    const cik = named.cik ?? cikByTicker.get(tickerKey(ticker ?? ''));
    return cik ? [{ ...named, cik }] : [];
  }
  return holders.flatMap((holder) => {
    const from = (named.from ?? '') > (holder.from ?? '') ? named.from : holder.from;
    const to = named.to && named.to < (holder.to ?? '9999') ? named.to : holder.to;
    return from && to && to < from ? [] : [{ cik: holder.cik, ticker, from, to }];
  });
}
