import { groupBy } from '../../../core/collections.ts';
import { addDays } from './business-days.ts';
import type { EdgarClient } from './client.ts';
import { listDays } from './list-days.ts';
import { type ListedFiling, Listing, type ListingOptions } from './listing.ts';
import type { IndexRow } from './replies.ts';
import type { Firm } from './universe.ts';

/** The dates that EDGAR gives for an older page can stop a few days short of the filings on it. */
const PAGE_MARGIN_DAYS = 7;

export interface FilingQuery {
  /** Null is everything filed, from the daily index. */
  firms: Firm[] | null;
  /** Filing dates, both included. */
  from: string;
  to: string;
  /** Amendments come with them. */
  forms: string[];
  /** Any of them; empty is all. Only 8-Ks whose items the index tells are filtered. */
  items: string[];
  /** Take all that these days' indexes hold, with the filings that came out late. It costs a request a day, and not one a firm. */
  nightly?: boolean;
}

export interface FilingList {
  /** Each accession once, in order of date and then accession. */
  filings: ListedFiling[];
  /** Sentences on what could not be listed. Empty only if the list is complete. */
  gaps: string[];
}

export async function listFilings(
  client: EdgarClient,
  query: FilingQuery,
  options: ListingOptions,
): Promise<FilingList> {
  const listing = new Listing(options);
  const { firms, from, to, nightly } = query;
  if (firms && !nightly)
    await listing.each([...spansByCik(firms, query).values()], (spans) =>
      listFirm(client, listing, spans, query),
    );
  else {
    const keep = keeperOf(listing, { ...query, from: nightly ? '' : from });
    await listDays(client, listing, { from, to, keep });
  }
  return { filings: listing.filings(), gaps: listing.gaps() };
}

/** The wanted filings among rows that have been read already, whatever their dates. */
export function chooseFilings(
  rows: IndexRow[],
  query: Omit<FilingQuery, 'from' | 'to'>,
  options: ListingOptions,
): ListedFiling[] {
  const listing = new Listing(options);
  rows.forEach(keeperOf(listing, { ...query, from: '', to: '9999' }));
  return listing.filings();
}

function keeperOf(listing: Listing, query: FilingQuery): (row: IndexRow) => void {
  const spans = query.firms && spansByCik(query.firms, query);
  const anyFirm = [{ from: query.from, to: query.to, ticker: null }];
  return (row) => {
    // An index has a row for each filer, so a firm is found whoever else filed with it.
    if (isOfKind(row, query)) addWithin(listing, row, spans ? (spans.get(row.cik) ?? []) : anyFirm);
  };
}

/** A firm, within the dates of the query. */
interface Span extends Firm {
  from: string;
  to: string;
}
type Spans = [Span, ...Span[]];

/** A firm may have two classes of stock, or leave a universe and come back. Its pages are read once. */
function spansByCik(firms: Firm[], query: Pick<FilingQuery, 'from' | 'to'>): Map<number, Spans> {
  const spans = firms.flatMap((firm) => {
    const from = firm.from && firm.from > query.from ? firm.from : query.from;
    const to = firm.to && firm.to < query.to ? firm.to : query.to;
    return from <= to ? { ...firm, from, to } : [];
  });
  return groupBy(spans, ({ cik }) => cik) as Map<number, Spans>;
}

async function listFirm(
  client: EdgarClient,
  listing: Listing,
  spans: Spans,
  query: FilingQuery,
): Promise<void> {
  const [{ cik, ticker }] = spans;
  const name = ticker ? `${ticker} (CIK ${cik})` : `CIK ${cik}`;
  const keep = (rows: IndexRow[] = []): void => {
    for (const row of rows) if (isOfKind(row, query)) addWithin(listing, row, spans);
  };
  const history = await listing.read(name, (signal) => client.firmHistory(cik, signal));
  keep(history?.recent);
  for (const page of history?.olderPages ?? []) {
    const [first, last] = [
      addDays(page.filingFrom, -PAGE_MARGIN_DAYS),
      addDays(page.filingTo, PAGE_MARGIN_DAYS),
    ];
    if (!spans.some((span) => span.from <= last && first <= span.to)) continue;
    const what = `${name} from ${page.filingFrom} to ${page.filingTo}`;
    keep(await listing.read(what, (signal) => client.olderPage(cik, page.name, signal)));
  }
}

function addWithin(listing: Listing, row: IndexRow, spans: Omit<Span, 'cik'>[]): void {
  for (const { from, to, ticker } of spans)
    if (from <= row.filedOn && row.filedOn <= to) listing.add(row, ticker);
}

function isOfKind({ form, items }: IndexRow, query: FilingQuery): boolean {
  if (!query.forms.some((asked) => form === asked || form === `${asked}/A`)) return false;
  return !items?.length || query.items.length === 0 || items.some((item) => query.items.includes(item));
}
