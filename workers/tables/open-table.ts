import type { Columns } from './columns.ts';
import { chooseSeparator, delimitedRows } from './delimited.ts';
import { extensionOf, readHead, streamText } from './file-content.ts';
import { jsonDocumentRows, jsonLinesRows } from './json.ts';
import type { Batches } from './raw-row.ts';
import { refuseUnreadFormat } from './unread-formats.ts';

export interface OpenTable {
  /** Null unless the file is delimited text. */
  separator: string | null;
  /** Starts again from the first row on each call. */
  rows(): Batches;
}

/** The content decides the format, since people save tabs as `.csv` and JSON Lines as `.json`. */
export async function openTable(
  path: string,
  columns: Columns<string>,
  encoding?: string,
): Promise<OpenTable> {
  const start = await readHead(path);
  refuseUnreadFormat(path, start);
  const signature = start.toString('latin1', 0, 4);
  // These two libraries take long to load, and most runs need neither.
  if (signature === 'PK\x03\x04') {
    const { workbookRows } = await import('./workbook.ts');
    return { separator: null, rows: () => workbookRows(path) };
  }
  if (signature === 'PAR1') {
    const { parquetRows } = await import('./parquet.ts');
    return { separator: null, rows: () => parquetRows(path, (name) => columns.countNames([name]) > 0) };
  }

  const text = (): AsyncGenerator<string> => streamText(path, { encoding });
  let head = '';
  for await (head of text()) if (/\S/.test(head)) break;
  const extension = extensionOf(path);
  if (/^\s*\[\s*[{[\]]/.test(head)) return { separator: null, rows: () => jsonDocumentRows(text(), true) };
  if (spansLines(head, extension)) return { separator: null, rows: () => jsonDocumentRows(text(), false) };
  if (/^\s*\{\s*"/.test(head) || /json/.test(extension)) {
    return { separator: null, rows: () => jsonLinesRows(text()) };
  }
  const separator = chooseSeparator(head, (cells) => columns.countNames(cells));
  return { separator, rows: () => delimitedRows(text(), separator) };
}

/** Whether the text opens with an object that was laid out for people to read. */
function spansLines(head: string, extension: string): boolean {
  return /^\s*\{ *\n/.test(head) || (extension === 'json' && /^\s*\{.*[,[{] *\n/.test(head));
}
