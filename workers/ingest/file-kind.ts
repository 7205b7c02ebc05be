import { isSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { extensionOf, readHead } from '../tables/file-content.ts';
import { readTable } from '../tables/read-table.ts';
import { disclosureTable } from './detail-columns.ts';
import type { ReadFlags } from './input-flags.ts';

export type FileKind = 'submission' | 'table' | 'html' | 'text';

const TABLES = [
  'csv',
  'tsv',
  'tab',
  'psv',
  'jsonl',
  'ndjson',
  'json',
  'xlsx',
  'xlsm',
  'xls',
  'parquet',
  'pq',
];
const PAGES = ['html', 'htm', 'xhtml'];
const TEXTS = ['txt', 'text', 'md', ''];

export async function kindOf(path: string, flags: ReadFlags): Promise<FileKind> {
  const head = await readHead(path);
  if (isSubmission(head)) return 'submission';
  const extension = extensionOf(path);
  if (TABLES.includes(extension)) return 'table';
  if (PAGES.includes(extension)) return 'html';
  if (!TEXTS.includes(extension) || head.toString('latin1', 0, 5) === '%PDF-') {
    const kind = TEXTS.includes(extension) ? 'pdf' : extension;
    throw new InputError(`.${kind} files are not read; save it as text, HTML, CSV, JSON, xlsx or Parquet`);
  }
  return (await holdsTable(path, flags)) ? 'table' : 'text';
}

/** Spreadsheets save tab-separated tables as `.txt`. A line of prose is not taken for a header of one word. */
async function holdsTable(path: string, flags: ReadFlags): Promise<boolean> {
  for await (const row of readTable(path, disclosureTable('text', { ...flags, timeOptional: true }))) {
    if (!('problem' in row)) return (['id', 'ticker', 'released_at'] as const).some((name) => row.has(name));
  }
  return false;
}
