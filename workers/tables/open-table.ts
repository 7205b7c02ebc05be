import { InputError } from '../../core/errors.ts';
import type { Columns } from './columns.ts';
import { chooseSeparator, delimitedRows } from './delimited.ts';
import { extensionOf, readHead, streamText } from './file-content.ts';
import { jsonDocumentRows, jsonLinesRows } from './json.ts';
import type { Batches } from './raw-row.ts';

interface OpenTable {
  /** Null unless the file is delimited text. */
  separator: string | null;
  /** Starts again from the first row on each call. */
  rows(): Batches;
}

/** Each with how its first bytes look in hexadecimal, since people rename files. */
const UNREAD = [
  {
    signature: /^d0cf11e0/,
    cause: 'it is an old or password-protected Office file; save it as xlsx or CSV',
  },
  {
    extension: 'dta',
    // `<stata_dta>`; or, before Stata 13, a version, a byte order and a file type.
    signature: /^(?:3c73746174615f6474613e|(?:6[6-9a-f]|7[0-3])0[12]0100)/,
    cause:
      'it is a Stata file, which is not read; in Stata, give its dates a %td or %tc format and run: export delimited using FILE.csv',
  },
  {
    extension: 'sas7bdat',
    signature: /^0{24}c2ea8160/,
    cause: 'it is a SAS file, which is not read; in SAS, save it with proc export and dbms=csv',
  },
];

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
    return { separator: null, rows: () => parquetRows(path, (name) => columns.isWanted(name)) };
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

/** Names a kind of table that is not read, which would otherwise pass for text in a wrong encoding. */
export function refuseUnreadFormat(path: string, head: Buffer): void {
  const [start, own] = [head.toString('hex', 0, 16), extensionOf(path)];
  const format = UNREAD.find(({ signature, extension }) => extension === own || signature.test(start));
  if (format) throw new InputError(format.cause);
}
