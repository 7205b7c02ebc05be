import { isCallXml } from '../../core/disclosure/calls/xml.ts';
import { refuseErrorPage } from '../../core/disclosure/error-page.ts';
import { isSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { extensionOf, readHead } from '../tables/file-content.ts';
import { refuseUnreadFormat } from '../tables/open-table.ts';
import { readTable } from '../tables/read-table.ts';
import { disclosureTable } from './detail-columns.ts';
import type { ReadSettings } from './input-settings.ts';
import { isPdf } from './pdf.ts';

export type FileKind = 'submission' | 'table' | 'html' | 'pdf' | 'text';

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

export async function kindOf(path: string, settings: ReadSettings): Promise<FileKind> {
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
