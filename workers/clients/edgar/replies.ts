import { DomUtils, parseDocument } from 'htmlparser2';
import { z } from 'zod';
import { jsonOf } from '../outside-service.ts';

export const ACCESSION = /^\d{10}-\d\d-\d{6}$/;

/** A filing under one of its filers. It has no time: that in EDGAR's lists has no reliable zone. */
export interface IndexRow {
  accession: string;
  cik: number;
  form: string;
  filedOn: string;
  /** Null where the index does not tell. */
  items: string[] | null;
}

/** The latest filings have an entry for each party to a filing. Their times do have a true offset. */
export type FeedEntry = IndexRow & { acceptedAt: number };

export interface FeedPage {
  entries: FeedEntry[];
  unreadable: number;
}

export type TickerList = { cik: number; ticker: string }[];

export interface FirmHistory {
  recent: IndexRow[];
  olderPages: { name: string; filingFrom: string; filingTo: string }[];
}

/** Until August 2004 an 8-K's items ran from 1 to 12. These are their numbers since. */
const RENUMBERED = '5.01 2.01 1.03 4.01 8.01 5.02 9.01 5.03 7.01 5.05 5.04 2.02'.split(' ');
const INDEX_HEADER = /^CIK\|Company Name\|Form Type\|Date Filed\|File ?name\s+-+$/im;
const INDEX_ROW = /^(\d+)\|.*\|([^|]*)\|(\d{4})-?(\d\d)-?(\d\d)\|[^|]*(\d{10}-\d\d-\d{6})\.txt$/;

const Columns = z
  .object({
    accessionNumber: z.array(z.string().regex(ACCESSION)),
    filingDate: z.array(z.iso.date()),
    form: z.array(z.string()),
    items: z.array(z.string().nullable()),
  })
  .refine((columns) => Object.values(columns).every(({ length }) => length === columns.form.length));

const History = z.object({
  cik: z.coerce.number(),
  filings: z.object({
    recent: Columns,
    files: z.array(z.object({ name: z.string(), filingFrom: z.iso.date(), filingTo: z.iso.date() })),
  }),
});
const Moment = z.iso.datetime({ offset: true });
const Tickers = z.record(z.string(), z.object({ cik_str: z.number(), ticker: z.string() }));
const Directory = z.object({ directory: z.object({ item: z.array(z.object({ name: z.string() })) }) });

// Each parser gives undefined for a body that is not what it reads, or not all of it.

export function parseTickerList(body: Buffer): TickerList | undefined {
  const entries = Object.values(jsonOf(body, Tickers) ?? {});
  return entries.length > 0 ? entries.map(({ cik_str, ticker }) => ({ cik: cik_str, ticker })) : undefined;
}

export function parseFirmHistory(body: Buffer, cik: number): FirmHistory | undefined {
  const history = jsonOf(body, History);
  if (history?.cik !== cik) return undefined;
  return { recent: rowsOf(history.filings.recent, cik), olderPages: history.filings.files };
}

export function parseOlderPage(body: Buffer, cik: number): IndexRow[] | undefined {
  const columns = jsonOf(body, Columns);
  return columns && rowsOf(columns, cik);
}

export function parseDirectory(body: Buffer): string[] | undefined {
  return jsonOf(body, Directory)?.directory.item.map(({ name }) => name);
}

/** Reads a daily or a quarterly index, which differ in how they write dates. */
export function parseMasterIndex(body: Buffer): IndexRow[] | undefined {
  const text = body.toString('latin1');
  const header = INDEX_HEADER.exec(text);
  if (!header) return undefined;
  const rows: IndexRow[] = [];
  for (const line of text.slice(header.index + header[0].length).split('\n')) {
    const [, cik, form = '', year, month, day, accession] = INDEX_ROW.exec(line.trim()) ?? [];
    if (accession) {
      const filedOn = `${year}-${month}-${day}`;
      rows.push({ accession, cik: Number(cik), form, filedOn, items: itemsOf(form, '') });
    } else if (line.trim()) return undefined;
  }
  return rows;
}

export function parseFeedPage(body: Buffer): FeedPage | undefined {
  const text = body.toString('latin1');
  if (!/<feed[\s>]/.test(text) || !text.trimEnd().endsWith('</feed>')) return undefined;
  const found = DomUtils.getElementsByTagName('entry', parseDocument(text, { xmlMode: true }));
  const entries = found.flatMap((entry) => entryOf(entry) ?? []);
  return { entries, unreadable: found.length - entries.length };
}

function entryOf(entry: Parameters<typeof DomUtils.getElementsByTagName>[1]): FeedEntry | undefined {
  const textOf = (name: string): string =>
    DomUtils.textContent(DomUtils.getElementsByTagName(name, entry)).trim();
  const [summary, accession] = [textOf('summary'), textOf('id').slice(-20)];
  const form = DomUtils.getElementsByTagName('category', entry)[0]?.attribs.term;
  const cik = /\((\d{10})\)(?: \([^()]*\))?$/.exec(textOf('title'))?.[1];
  const updated = Moment.safeParse(textOf('updated')).data;
  if (!form || !cik || !updated || !ACCESSION.test(accession)) return undefined;
  const filedOn = /Filed:\D*(\d{4}-\d\d-\d\d)/.exec(summary)?.[1] ?? updated.slice(0, 10);
  const items = itemsOf(form, summary.match(/(?<=Item )\d\.\d\d/g)?.join() ?? '');
  return { accession, cik: Number(cik), form, filedOn, items, acceptedAt: Date.parse(updated) };
}

function rowsOf(columns: z.infer<typeof Columns>, cik: number): IndexRow[] {
  return columns.form.map((form, at) => ({
    accession: columns.accessionNumber[at] as string,
    cik,
    form,
    filedOn: columns.filingDate[at] as string,
    items: itemsOf(form, columns.items[at] ?? ''),
  }));
}

function itemsOf(form: string, listed: string): string[] | null {
  if (!form.startsWith('8-K')) return [];
  return listed.match(/[\d.]+/g)?.map((item) => RENUMBERED[Number(item) - 1] ?? item) ?? null;
}
