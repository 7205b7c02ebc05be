import { EARNINGS_CALL } from '../../core/market/returns.ts';
import { type ColumnSpec, withNamedColumns } from '../tables/columns.ts';
import type { Moment } from '../tables/conventions.ts';
import { meansNoReturn, meansNoValue } from '../tables/numbers.ts';
import type { TableSpec } from '../tables/read-table.ts';
import { identifierIn, PERMNO_HEADERS, TICKER_HEADERS, tickerIn } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import { type Details, formName } from './details.ts';
import type { ReadFlags } from './input-flags.ts';
import { CIK_HEADERS } from './ticker-map.ts';

// biome-ignore format: a line for each kind of name
const COLUMNS = {
  id: ['id', 'disclosure id', 'document id', 'doc id', 'accession', 'accession number', 'accession no'],
  ticker: TICKER_HEADERS,
  cik: CIK_HEADERS,
  permno: PERMNO_HEADERS,
  released_at: [
    'released_at', 'released', 'release datetime', 'published at', 'published', 'accepted at', 'accepted',
    'acceptance datetime', 'filed at', 'datetime', 'timestamp',
    'release date', 'announcement date', 'call date', 'event date', 'publication date', 'published date',
    'date', 'filing date', 'date filed', 'filed',
  ],
  time: ['time', 'release time', 'announcement time', 'call time', 'acceptance time', 'time et'],
  time_zone: ['time_zone', 'tz'],
  form: ['form', 'form type', 'filing type', 'document type', 'type'],
  items: ['items', 'item', 'item numbers'],
  return: ['return', 'ret'],
  return_date: ['return_date', 'ret date'],
  text: ['text', 'transcript', 'body', 'content', 'full text', 'disclosure', 'press release', 'html', 'document'],
  file: ['file', 'path', 'file name', 'file path'],
};
export type DisclosureColumn = keyof typeof COLUMNS;
export type DisclosureRow = TableRow<DisclosureColumn>;

const RELEASE = { date: 'released_at', time: 'time', zone: 'time_zone' } as const;
const LONGEST_NAME = 200;
/** A lone item is often saved as a number, such as `2,02` or `2.0200`. */
const ITEM = /\b\d[.,]\d\d(?=0*(?!\d))/g;

/** A table whose rows hold their own `text`, or a manifest whose rows each name a `file`. */
export function disclosureTable(content: 'text' | 'file', flags: ReadFlags): TableSpec<DisclosureColumn> {
  const required: ColumnSpec<DisclosureColumn>['required'][number][] = [content];
  if (content === 'text' && !flags.timeOptional) {
    if (flags.ticker === undefined) required.push(['ticker', 'permno', 'cik', 'return']);
    if (flags.releasedAt === undefined) required.push(['released_at', 'time']);
  }
  const spec = withNamedColumns({ columns: COLUMNS, required, columnFlag: '--column' }, flags.column);
  const other = content === 'text' ? 'file' : 'text';
  return {
    ...spec,
    required: spec.required.filter((name) => name !== other),
    numbers: ['return'],
    dates: ['return_date'],
    moment: RELEASE,
    flags,
  };
}

export function detailsIn(row: DisclosureRow, flags: ReadFlags): Details {
  return { ...untimedDetailsIn(row), released: releaseIn(row, flags) };
}

export function untimedDetailsIn(row: DisclosureRow): Details {
  const form = nameIn(row, 'form');
  const isTranscript = /^transcript$/i.test(row.header('text'));
  return {
    id: nameIn(row, 'id'),
    ticker: tickerIn(row, 'ticker'),
    cik: identifierIn(row, 'cik'),
    permno: identifierIn(row, 'permno'),
    released: null,
    form: form && !meansNoValue(form) ? formName(form) : isTranscript ? EARNINGS_CALL : null,
    items: itemsIn(row),
    ownReturn: returnIn(row),
  };
}

function releaseIn(row: DisclosureRow, flags: ReadFlags): Moment | null {
  const header = row.header('released_at');
  const asTheSecWritesIt = header === 'acceptanceDateTime' && row.text('released_at')?.endsWith('Z');
  if (asTheSecWritesIt && !flags.timeOptional && !flags.column?.some((pair) => pair.endsWith(`=${header}`))) {
    throw row.error(
      'released_at',
      `may be UTC or New York's time, since the SEC marks both with Z; if it is UTC, pass --column released_at=${header}`,
    );
  }
  return row.moment(RELEASE);
}

/** Postgres stores neither a NUL nor half of a surrogate pair. */
function nameIn(row: DisclosureRow, name: 'id' | 'form'): string | null {
  const cell = row.cell(name);
  if (typeof cell === 'number' && Math.abs(cell) > Number.MAX_SAFE_INTEGER) {
    throw row.error(name, 'has too many digits to be kept as a number; save it as text');
  }
  const text = row.text(name);
  if (text && text.length > LONGEST_NAME) throw row.error(name, `is longer than ${LONGEST_NAME} characters`);
  return text?.replace(/[\p{Cc}\p{Cs}]/gu, '\uFFFD') ?? null;
}

function itemsIn(row: DisclosureRow): string[] {
  const cell = row.cell('items');
  const text = Array.isArray(cell)
    ? cell.filter((item) => typeof item !== 'object').join(' ')
    : row.text('items');
  return [
    ...new Set(
      text
        ?.normalize('NFKC')
        .match(ITEM)
        ?.map((item) => item.replace(',', '.')),
    ),
  ];
}

/** Only its sign is used, so fractions, percents and logarithms give the same labels. */
function returnIn(row: DisclosureRow): Details['ownReturn'] {
  const value = meansNoReturn(row.text('return')) ? null : row.number('return');
  const date = row.date('return_date');
  return value === null && (date === null || !row.has('return')) ? null : { date, value };
}
