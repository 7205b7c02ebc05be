import { compact, groupBy, isRecord } from '../collections.ts';
import type { OwnColumns } from '../disclosure/disclosure.ts';
import { InputError } from '../errors.ts';
import { keyOf } from '../header-key.ts';
import { tickerKey } from '../market/ticker.ts';
import { firstFew, quoted } from '../quoted.ts';
import type { Column } from './columns.ts';
import { count, counted } from './numbers.ts';
import { keyOfValue, valuesIn } from './subsample.ts';

const SUFFIX = '_control';
const DATE_COLUMN = 'controls_date';

export interface ControlRow {
  origin: string;
  /** `YYYY-MM-DD`; or why its cell cannot be read, which matters only if the rows are joined by date. */
  date: string | null | { problem: string };
  cells: OwnColumns;
}

/** A column of the controls, and the name of the rows' column that holds the same. */
interface Key {
  header: string;
  name: string;
}

/** A user's table of further columns. */
export interface Controls {
  file: string;
  headers: string[];
  /** Those that can name a row or a firm, best first; or only the one that the user named. */
  keys: Key[];
  isKeyNamed: boolean;
  dateHeader: string | null;
  rows: ControlRow[];
}

/** How controls were joined, which a run keeps. */
export interface Join {
  file: string;
  key: string;
  dateHeader: string | null;
  /** The headers that the rows had too. */
  renamed: string[];
}

/**
 * Gives each row its controls, or null: those with its id, or its firm's latest from a day before its release.
 * `columns` are the rows' own. Only a duplicate that some row would take is refused.
 */
export function joinControls<Row>(
  controls: Controls,
  columns: Column<Row>[],
  rows: Row[],
): { join: Join; cells: (OwnColumns | null)[] } {
  const { file, headers } = controls;
  const { key, column } = chooseKey(controls, columns, rows);
  const dateHeader = key.name === 'id' ? null : controls.dateHeader;
  const [, released] = columns.find(([name]) => name === 'released_at') ?? [];
  const histories = historiesOf(controls, key, dateHeader !== null);
  const copied = headers.filter((header) => header !== key.header && header !== dateHeader);
  const taken = new Set(columns.map(([name]) => name));
  const names = copied.map((header) => freeName(header, taken));
  const dateName = freeName(DATE_COLUMN, taken);
  const ours = columns.find(([name]) => name === 'ticker');
  const theirs = key.name === 'id' && controls.keys.find(({ name }) => name === 'ticker');
  // Ids such as 1, 2, 3 recur in unrelated files, so one under another ticker is no match.
  const isOtherFirm = (match: ControlRow, row: Row): boolean =>
    !!ours && !!theirs && new Set(compact([keyInControls(theirs, match), keyIn(ours, row)])).size > 1;

  // Rows that take the same line share its cells.
  const taking = new Map<ControlRow, OwnColumns>();
  const cells = rows.map((row) => {
    const history = histories.get(keyIn(column, row)) ?? [];
    const day = dateHeader && /^\d{4}-\d\d-\d\d/.exec(String(released?.(row)))?.[0];
    if (day === undefined)
      throw new InputError(`${file} has dates, so each row needs a released_at that begins like 2024-05-02.`);
    const place = history.findLastIndex(({ date }) => day === null || (date as string) < day);
    const match = history[place];
    if (!match || isOtherFirm(match, row)) return null;
    if (taking.has(match)) return taking.get(match) as OwnColumns;
    for (let before = place - 1; history[before]?.date === match.date; before--) {
      const other = history[before] as ControlRow;
      if (copied.some((header) => other.cells[header] !== match.cells[header]))
        throw ambiguity(other, match, key);
    }
    const own: OwnColumns = Object.fromEntries([
      ...copied.map((header, nth) => [names[nth], match.cells[header] ?? '']),
      ...(dateHeader ? [[dateName, match.date]] : []),
    ]);
    taking.set(match, own);
    return own;
  });
  if (rows.length > 0 && !cells.some(Boolean))
    throw new InputError(
      `no row matches ${file} by ${key.header}${dateHeader ? ` and a ${dateHeader} before its release` : ''}; check those, or name another column with --controls-key.`,
    );
  const renamed = copied.filter((header, nth) => names[nth] !== header);
  return { join: { file, key: key.header, dateHeader, renamed }, cells };
}

/** The key that most rows have. Without a known one, a column that the two alone share will do. */
function chooseKey<Row>(
  { file, headers, keys, isKeyNamed, dateHeader }: Controls,
  columns: Column<Row>[],
  rows: Row[],
): { key: Key; column: Column<Row> } {
  const usable = (some: Key[]): { key: Key; column: Column<Row>; filled: number }[] =>
    some.flatMap((key) => {
      const column = columns.find(([name]) => keyOf(name) === keyOf(key.name));
      const filled = column ? rows.filter((row) => keyIn(column, row) !== '').length : 0;
      return column && (filled > 0 || rows.length === 0) ? { key, column, filled } : [];
    });
  const [best] = usable(keys).sort((a, b) => b.filled - a.filled);
  if (best) return best;
  const others = headers.filter((header) => header !== dateHeader && !isKeyNamed);
  const shared = usable(others.map((header) => ({ header, name: header })));
  if (shared[0] && shared.length === 1) return shared[0];
  const lacking = keys.length > 0 ? `no row has a ${keys.map(({ name }) => name).join(' or ')}` : null;
  const both = shared.map(({ key }) => quoted(key.header));
  throw new InputError(
    shared.length > 1
      ? `${file} and the rows share ${firstFew(both, 8)}; say which names the firm with --controls-key.`
      : `${file} cannot be joined, as ${lacking ?? 'it has no id, ticker, cik or permno'}; give both a column that names the row or the firm.`,
  );
}

/** Empty where the row has none. */
function keyIn<Row>(column: Column<Row>, row: Row): string {
  const [value = ''] = valuesIn(column, row);
  if (column[0] === 'id') return value;
  return column[0] === 'ticker' ? tickerKey(value.normalize('NFKC')) : keyOfValue(value);
}

function keyInControls({ header, name }: Key, row: ControlRow): string {
  return keyIn([name, ({ cells }: ControlRow) => cells[header] ?? null], row);
}

/** Each key's rows, the earliest first. A row without a date cannot be known to have come before anything. */
function historiesOf({ rows }: Controls, key: Key, isDated: boolean): Map<string, ControlRow[]> {
  const keyed = rows.filter((row) => keyInControls(key, row) !== '');
  const usable = isDated
    ? keyed.filter(({ date }) => date !== null)
    : keyed.map((row) => ({ ...row, date: null }));
  for (const { origin, date } of usable)
    if (isRecord(date)) throw new InputError(`The controls cannot be used, at ${origin}: ${date.problem}.`);
  usable.sort((a, b) => Number(String(a.date) > String(b.date)) - Number(String(a.date) < String(b.date)));
  return groupBy(usable, (row) => keyInControls(key, row));
}

function freeName(header: string, taken: Set<string>): string {
  let name = header;
  while (taken.has(name)) name += SUFFIX;
  taken.add(name);
  return name;
}

function ambiguity(first: ControlRow, second: ControlRow, { header, name }: Key): InputError {
  const same = `${header} ${quoted(second.cells[header])}${second.date ? ` on ${second.date}` : ''}`;
  const fix = second.date || name === 'id' ? '' : ', or name a column of dates with --controls-date';
  return new InputError(
    `the controls at ${first.origin} and ${second.origin} differ, and both are for ${same}; keep one${fix}.`,
  );
}

/** `cells` are those of the rows that the results show. */
export function joinNotice({ file, key, dateHeader, renamed }: Join, cells: (OwnColumns | null)[]): string {
  const matched = `${count(cells.filter(Boolean).length)} of ${counted(cells.length, 'row')}`;
  const when = dateHeader ? `and the latest ${dateHeader} before the day of the release` : 'alone';
  return compact([
    `The controls in ${file} match ${matched}, by ${key} ${when}.`,
    keyOf(dateHeader) === 'datadate' &&
      'A datadate ends a period, whose figures came out later; --controls-date can name the day they did.',
    renamed.length > 0 &&
      `The rows already have ${renamed.join(', ')}, so the file's have ${SUFFIX} after their names.`,
  ]).join(' ');
}
