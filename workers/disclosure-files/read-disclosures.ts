import { resolve } from 'node:path';
import { isCallXml } from '../../core/disclosure/calls/xml.ts';
import type { Disclosure, Found, Source } from '../../core/disclosure/disclosure.ts';
import { refuseErrorPage } from '../../core/disclosure/error-page.ts';
import { isSubmission, readSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { causeOf, extensionOf, readBytes, readHead, readText } from '../tables/file-content.ts';
import type { ListedFile } from '../tables/list-files.ts';
import { refuseUnreadFormat } from '../tables/open-table.ts';
import { readTable } from '../tables/read-table.ts';
import { checkTableSettings } from '../tables/table-settings.ts';
import { disclosureTable } from './detail-columns.ts';
import { type Details, datedReturn, detailsInSettings, disclosureOf, type InputContext } from './details.ts';
import { filingOf, folderTickerOf } from './filing.ts';
import type { ReadSettings } from './input-settings.ts';
import { type ManifestEntry, readManifests } from './manifest.ts';
import { isPdf, readPdf } from './pdf.ts';
import { disclosuresInTable, sourceOf } from './rows.ts';
import { readTickerMap } from './ticker-map.ts';

const FILES_AHEAD = 4;
const SMALL_FILE_BYTES = 4_000_000;

interface Opened {
  rows: AsyncGenerator<Found>;
  first: Promise<IteratorResult<Found>>;
}

/**
 * Every row and document of the files, in order, each as a disclosure or as the reason that it is none.
 * A wrong flag, manifest or map throws an InputError before the first.
 */
export async function* readDisclosures(
  files: ListedFile[],
  settings: ReadSettings,
  onFileDone?: (file: ListedFile) => void,
): AsyncIterable<Found> {
  checkTableSettings(settings);
  const context: InputContext = {
    settings,
    table: disclosureTable('text', settings),
    defaults: detailsInSettings(settings),
    map: await readTickerMap(settings.tickerMap, settings),
  };
  const { entries, strays } = await readManifests(files, settings);
  for (const problems of strays.values()) yield* problems;
  async function* rowsOf({ path, problem }: ListedFile): AsyncGenerator<Found> {
    const absolute = resolve(path);
    if (problem) yield { origin: path, problem };
    else if (!strays.has(absolute) && absolute !== (settings.tickerMap && resolve(settings.tickerMap)))
      yield* readFile(path, entries.get(absolute), context);
  }
  // The next small files are opened while this one is used, so that the disk is not waited for.
  const opened = new Map<ListedFile, Opened>();
  try {
    for (const [at, file] of files.entries()) {
      const soon = files.slice(at + 1, at + FILES_AHEAD).filter(({ bytes }) => bytes < SMALL_FILE_BYTES);
      for (const next of [file, ...soon].filter((each) => !opened.has(each))) {
        const rows = rowsOf(next);
        opened.set(next, { rows, first: rows.next() });
      }
      const { rows, first } = opened.get(file) as Opened;
      const { done, value } = await first;
      if (!done) yield value;
      yield* rows;
      opened.delete(file);
      onFileDone?.(file);
    }
  } finally {
    for (const { rows } of opened.values()) await rows.return(undefined);
  }
}

async function* readFile(
  path: string,
  entry: ManifestEntry | undefined,
  context: InputContext,
): AsyncGenerator<Found> {
  try {
    const kind = await fileKindOf(path, context.settings);
    if (kind === 'table') return yield* disclosuresInTable(path, context);
    const details = entry?.[kind === 'submission' ? 'filing' : 'document'];
    if (details && 'problem' in details) throw new InputError(`${details.origin}: ${details.problem}`);
    const disclosure =
      kind === 'submission'
        ? await readFiling(path, details, context)
        : await readDocument(path, kind, details, context);
    yield { origin: path, disclosure };
  } catch (error) {
    yield { origin: path, problem: causeOf(error) };
  }
}

/** A web page, a PDF or a text file, which says nothing certain about its own ticker and time. */
async function readDocument(
  path: string,
  kind: FileKind,
  details: Details | undefined,
  context: InputContext,
): Promise<Disclosure> {
  const pdf = kind === 'pdf' ? await readPdf(await readBytes(path)) : null;
  const source: Source = pdf
    ? { format: 'text', body: pdf.text }
    : await sourceIn(path, kind === 'html', context.settings.encoding);
  const disclosure = disclosureOf(source, details ?? context.defaults, context);
  if (pdf?.hasPageWithoutText) disclosure.flags.push('pdf_only_exhibit');
  return disclosure;
}

async function sourceIn(path: string, html: boolean, encoding: string | undefined): Promise<Source> {
  const body = await readText(path, { encoding, html });
  if (!/\S/.test(body)) throw new InputError('it is empty');
  return html ? { format: 'html', body } : sourceOf(body);
}

/** A manifest can add a security and a return to a filing. Its id and time are always its header's. */
async function readFiling(
  path: string,
  details: Details | undefined,
  { map, defaults }: InputContext,
): Promise<Disclosure> {
  const submission = readSubmission(await readBytes(path));
  const clues = { map, folder: folderTickerOf(resolve(path)) };
  const filing = filingOf(submission, { ...clues, given: details?.ticker, fallback: defaults.ticker });
  if (!details) return filing;
  const { permno, columns } = details;
  return { ...filing, permno, columns, ownReturn: datedReturn(details.ownReturn, filing) };
}

type FileKind = 'submission' | 'table' | 'html' | 'pdf' | 'text';

const TEXT_TABLES = ['csv', 'tsv', 'tab', 'psv', 'jsonl', 'ndjson', 'json'];
const TABLES = [...TEXT_TABLES, 'xlsx', 'xlsm', 'xls', 'parquet', 'pq'];
const PAGES = ['html', 'htm', 'xhtml'];
const TEXTS = ['txt', 'text', 'md', ''];
/** Under the name of a text, these would pass for prose or for a wrong encoding. */
const UNREAD: [RegExp, string][] = [
  [/^\{\\rtf/, 'an RTF document'],
  [/^PK\p{Cc}{2}/u, 'a zip archive or an Office document'],
  [/^\xd0\xcf.\xe0/, 'an Office document'],
];
const JSON_OPENING = /^\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:/;
const SAVE_AS = 'save it as text, HTML, PDF, CSV, JSON, xlsx or Parquet';

async function fileKindOf(path: string, settings: ReadSettings): Promise<FileKind> {
  const head = await readHead(path);
  const extension = extensionOf(path);
  // Only its ASCII counts, so a byte-order mark and the zeros of UTF-16 are left out.
  const ascii = head.toString('latin1', 0, 4000).replace(/[^\n -~]/g, '');
  // A vendor's XML of a call is a text that cleaning takes apart.
  if (extension === 'xml' && isCallXml(ascii)) return 'text';
  if (isSubmission(head)) return 'submission';
  if (isPdf(head)) return 'pdf';
  refuseUnreadFormat(path, head);
  const opening = head.toString('latin1');
  refuseErrorPage(opening);
  if (TABLES.includes(extension)) return 'table';
  if (head.length === 0) throw new InputError('it is empty');
  const [, unread] = UNREAD.find(([signature]) => signature.test(opening)) ?? [];
  if (unread) throw new InputError(`it is ${unread}, which is not read; ${SAVE_AS}`);
  if (PAGES.includes(extension)) return 'html';
  if (extension === 'pdf') throw new InputError('it is named as a PDF, but is none; download it again');
  if (!TEXTS.includes(extension)) throw new InputError(`.${extension} files are not read; ${SAVE_AS}`);
  return JSON_OPENING.test(ascii) || (await holdsTable(path, settings)) ? 'table' : 'text';
}

/** Spreadsheets save tab-separated tables as `.txt`. A line of prose is not taken for a header of one word. */
async function holdsTable(path: string, settings: ReadSettings): Promise<boolean> {
  for await (const row of readTable(path, disclosureTable('text', { ...settings, timeOptional: true }))) {
    if (!('problem' in row)) return (['id', 'ticker', 'released_at'] as const).some((name) => row.has(name));
  }
  return false;
}
