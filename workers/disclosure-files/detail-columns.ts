import { meansNoReturn, meansNoValue } from '../../core/cell-numbers.ts';
import { keyOf } from '../../core/header-key.ts';
import { EARNINGS_CALL } from '../../core/market/returns.ts';
import { type ColumnSpec, withNamedColumns } from '../tables/columns.ts';
import type { Moment } from '../tables/conventions.ts';
import type { TableSpec } from '../tables/read-table.ts';
import { identifierIn, tickerIn } from '../tables/security-cells.ts';
import { filledParts } from './cell-text.ts';
import { type Details, formName } from './details.ts';
import {
  COLUMNS,
  type DisclosureColumn,
  type DisclosureRow,
  DOUBTFUL_DATES,
  TEXT_PART,
} from './disclosure-headers.ts';
import type { ReadSettings } from './input-settings.ts';
import { ownColumnsIn } from './own-columns.ts';

const RELEASE = { date: 'released_at', time: 'time', zone: 'time_zone', session: 'session' } as const;
const CALL_HEADER = /transcript|^(?:componenttext|calltext|preparedremarks)$/;
const LONGEST_NAME = 200;
/** A lone item is often saved as a number, such as `2,02` or `2.0200`. */
const ITEM = /\b\d[.,]\d\d(?=0*(?!\d))/g;

/** A table whose rows hold their own `text`, or a manifest whose rows each name a `file`. */
export function disclosureTable(
  content: 'text' | 'file',
  settings: ReadSettings,
): TableSpec<DisclosureColumn> {
  const required: ColumnSpec<DisclosureColumn>['required'][number][] = [content];
  if (content === 'text' && !settings.timeOptional) {
    if (settings.ticker === undefined) required.push(['ticker', 'permno', 'cik', 'return']);
    if (settings.releasedAt === undefined) required.push(['released_at', 'time']);
  }
  const spread = { name: 'text', fits: TEXT_PART } as const;
  const spec = withNamedColumns(
    { columns: COLUMNS, required, spread, columnFlag: '--column' },
    settings.column,
  );
  const other = content === 'text' ? 'file' : 'text';
  return {
    ...spec,
    required: spec.required.filter((name) => name !== other),
    numbers: ['return'],
    dates: ['return_date'],
    moment: RELEASE,
    readsOthers: true,
    flags: settings,
  };
}

export function detailsIn(row: DisclosureRow, settings: ReadSettings): Details {
  return { ...untimedDetailsIn(row), released: releaseIn(row, settings), doubt: doubtIn(row, settings) };
}

export function untimedDetailsIn(row: DisclosureRow): Details {
  const form = nameIn(row, 'form');
  const isTranscript = row.parts('text').some(([header]) => CALL_HEADER.test(keyOf(header)));
  return {
    id: nameIn(row, 'id'),
    ticker: tickerIn(row, 'ticker'),
    cik: identifierIn(row, 'cik'),
    permno: identifierIn(row, 'permno'),
    released: null,
    form: form && !meansNoValue(form) ? formName(form) : isTranscript ? EARNINGS_CALL : null,
    items: itemsIn(row),
    ownReturn: returnIn(row),
    columns: ownColumnsIn(row),
  };
}

function releaseIn(row: DisclosureRow, settings: ReadSettings): Moment | null {
  const header = row.header('released_at');
  const asTheSecWritesIt = header === 'acceptanceDateTime' && row.text('released_at')?.endsWith('Z');
  if (asTheSecWritesIt && !isVouchedFor(header, settings)) {
    throw row.error(
      'released_at',
      `may be UTC or New York's time, since the SEC marks both with Z; if it is UTC, pass --column released_at=${header}`,
    );
  }
  return row.moment(RELEASE);
}

function doubtIn(row: DisclosureRow, settings: ReadSettings): string | undefined {
  const header = row.header('released_at');
  const isDoubtful = DOUBTFUL_DATES.some((doubtful) => keyOf(header).startsWith(keyOf(doubtful)));
  if (!isDoubtful || row.has('time') || isVouchedFor(header, settings)) return undefined;
  const fix = `if it is the day of the release, pass --column released_at=${header}`;
  return row.error('released_at', `may belong to the period that is reported on; ${fix}`).message;
}

function isVouchedFor(header: string, { timeOptional, column = [] }: ReadSettings): boolean {
  return timeOptional || column.some((pair) => keyOf(pair.split('=')[1]) === keyOf(header));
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
    : (row.text('items') ?? itemHeadersIn(row));
  return [
    ...new Set(
      text
        .normalize('NFKC')
        .match(ITEM)
        ?.map((item) => item.replace(',', '.')),
    ),
  ];
}

/** Where each item has a column of its own, such as `item_2.02`, the filled ones are the filing's items. */
function itemHeadersIn(row: DisclosureRow): string {
  const numbers = filledParts(row.parts('text')).map(([header]) => /^item(\d)(\d\d)$/.exec(keyOf(header)));
  return numbers
    .map((number) => number?.slice(1).join('.'))
    .sort()
    .join(' ');
}

/** Only its sign is used, so fractions, percents and logarithms give the same labels. */
function returnIn(row: DisclosureRow): Details['ownReturn'] {
  const value = meansNoReturn(row.text('return')) ? null : row.number('return');
  const date = row.date('return_date');
  return value === null && (date === null || !row.has('return')) ? null : { date, value };
}
