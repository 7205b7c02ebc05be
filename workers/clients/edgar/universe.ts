import { InputError } from '../../../core/errors.ts';
import { tickerKey } from '../../../core/market/ticker.ts';
import { firstFew } from '../../../core/quoted.ts';
import type { TickerMap } from '../../disclosure-files/ticker-map.ts';
import type { TableSettings } from '../../tables/table-settings.ts';
import type { EdgarClient } from './client.ts';
import { ListingRetries, type Waiting } from './listing-retries.ts';
import { type Member, memberNamed, readUniverse } from './universe-file.ts';

/** Its ticker is the one that the user asked for. */
export type Firm = Member & { cik: number };

interface AskedFirms {
  tickers?: string[] | undefined;
  ciks?: number[] | undefined;
  /** A table with a ticker or a CIK and optional dates of membership, or a bare list. */
  universe?: string | undefined;
  map: TickerMap;
}

/** The user's map, with its dates, beats the SEC's list. The list is fetched only if a ticker needs it. */
export async function findFirms(
  client: EdgarClient,
  { tickers = [], ciks = [], universe, map }: AskedFirms,
  settings: TableSettings,
  signal: AbortSignal,
  waiting?: Waiting,
): Promise<{ firms: Firm[]; unknown: string[] }> {
  const members = [
    ...[...tickers, ...ciks.map(String)].map(askedMember),
    ...(universe === undefined ? [] : await readUniverse(universe, settings)),
  ];
  const needsList = members.some(({ cik, ticker }) => !cik && map.holdersOf(ticker ?? '').length === 0);
  const list = needsList
    ? await new ListingRetries(signal, waiting).ask((own) => client.tickerList(own))
    : [];
  const cikByTicker = new Map(list.toReversed().map(({ cik, ticker }) => [tickerKey(ticker), cik]));

  const firms = new Map<string, Firm>();
  const unknown = new Set<string>();
  for (const member of members) {
    const found = firmsOf(member, map, cikByTicker);
    if (found.length === 0) unknown.add(member.ticker ?? '');
    for (const firm of found) firms.set(JSON.stringify([firm.cik, firm.ticker, firm.from, firm.to]), firm);
  }
  return { firms: [...firms.values()], unknown: [...unknown] };
}

export function describeUnknown(tickers: string[]): string {
  return `the SEC lists no ${firstFew(tickers, 20)} today; for a delisted or renamed firm, give its CIK.`;
}

function askedMember(name: string): Member {
  const member = memberNamed(name.trim());
  if (!member) throw new InputError(`${JSON.stringify(name)} is neither a ticker nor a CIK.`);
  return member;
}

function firmsOf(member: Member, map: TickerMap, cikByTicker: Map<string, number>): Firm[] {
  const { ticker } = member;
  const holders = member.cik ? [] : map.holdersOf(ticker ?? '');
  if (holders.length === 0) {
    const cik = member.cik ?? cikByTicker.get(tickerKey(ticker ?? ''));
    return cik ? [{ ...member, cik }] : [];
  }
  return holders.flatMap((holder) => {
    const from = (member.from ?? '') > (holder.from ?? '') ? member.from : holder.from;
    const to = member.to && member.to < (holder.to ?? '9999') ? member.to : holder.to;
    return from && to && to < from ? [] : [{ cik: holder.cik, ticker, from, to }];
  });
}
