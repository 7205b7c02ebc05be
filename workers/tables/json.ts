import { isRecord } from '../../core/collections.ts';
import { InputError, messageOf } from '../../core/errors.ts';
import { keyOf } from '../../core/header-key.ts';
import { quoted } from '../../core/quoted.ts';
import { LIMITS } from './limits.ts';
import { type Batches, checkRowSize, type Place, type RawRow } from './raw-row.ts';
import { TICKER_HEADERS } from './security-cells.ts';

const WRAPPER_KEYS = [
  'data',
  'rows',
  'records',
  'results',
  'disclosures',
  'filings',
  'prices',
  'historical',
  'values',
];
const TICKER_KEYS = new Set(TICKER_HEADERS.map(keyOf));
const DATED = /^(?:\d{4}-\d\d-\d\d|\d{12,13}$)/;
/** What price services answer with in place of data, and a script then saves. */
const REFUSAL_KEYS = ['Error Message', 'Information', 'Note'];

interface JsonPiece {
  json: string;
  line: number;
}

/** One value to a line, so a broken line costs no other. */
export async function* jsonLinesRows(text: AsyncIterable<string>): Batches {
  let pending = '';
  let line = 1;
  for await (const chunk of text) {
    const lines = chunk.split('\n');
    lines[0] = pending + lines[0];
    checkRowSize(lines[0].length, line);
    pending = lines.pop() ?? '';
    yield lines.flatMap((json) => rowsOfJson(json, { line: line++ }));
  }
  yield rowsOfJson(pending, { line });
}

/** An array is read an element at a time; an object has to be held whole. */
export async function* jsonDocumentRows(text: AsyncIterable<string>, isArray: boolean): Batches {
  const splitter = new JsonSplitter(isArray);
  let record = 0;
  for await (const chunk of text) {
    yield splitter.write(chunk).flatMap(({ json, line }) => rowsOfJson(json, { line, record: ++record }));
    splitter.checkLimits();
  }
  splitter.end();
}

function rowsOfJson(json: string, place: Place): RawRow[] {
  if (!/\S/.test(json)) return [];
  try {
    return rowsOfValue(JSON.parse(withoutNaN(json)), place);
  } catch (error) {
    return [{ ...place, problem: `it is not valid JSON (${messageOf(error)})` }];
  }
}

/** Python writes a missing number as `NaN`, which JSON does not have. */
function withoutNaN(json: string): string {
  if (!json.includes('NaN')) return json;
  let inString = false;
  return json.replace(/\\.|"|NaN/g, (token) => {
    if (token === '"') inString = !inString;
    return token === 'NaN' && !inString ? 'null' : token;
  });
}

function rowsOfValue(value: unknown, place: Place): RawRow[] {
  const records = isRecord(value) ? recordsWithin(value) : null;
  return (
    records?.map((record, index) => rowOf(record, { ...place, record: index + 1 })) ?? [rowOf(value, place)]
  );
}

/** The rows of `{"data": [...]}`, of `{"0": row}`, of `{"2024-05-02": row}`, and of pandas' `{"column": {"0": cell}}`. */
function recordsWithin(object: Record<string, unknown>): unknown[] | null {
  if (Array.isArray(object.columns) && Array.isArray(object.data) && object.data.every(Array.isArray))
    return withColumns(object.columns, object.data, object.index);
  const values = Object.values(object);
  const series = Object.keys(object).find(
    (key) => key.startsWith('Time Series') || key.endsWith('Time Series'),
  );
  const wrapped = series
    ? byDate(object[series])
    : WRAPPER_KEYS.map((key) => object[key]).find(Array.isArray);
  if (wrapped?.some(isRecord) && !('text' in object)) return withTicker(wrapped, object);
  if (!values[0] || !values.every(isRecord)) return null;
  const dated = byDate(object);
  if (dated) return dated;
  if ('0' in object) return values;
  const columns = Object.entries(object) as [string, Record<string, unknown>][];
  const indexes = Object.keys(values[0]);
  if (values.some((cells) => Object.keys(cells).length !== indexes.length)) return null;
  return indexes.map((index) =>
    Object.fromEntries([['', index], ...columns.map(([name, cells]) => [name, cells[index]])]),
  );
}

/** pandas' `orient='split'`. */
function withColumns(columns: unknown[], rows: unknown[][], index: unknown): unknown[] {
  return rows.map((cells, at) =>
    Object.fromEntries([
      ...(Array.isArray(index) ? [['', index[at]]] : []),
      ...columns.map((name, position) => [name, cells[position]]),
    ]),
  );
}

function byDate(value: unknown): unknown[] | null {
  if (!isRecord(value) || !Object.keys(value).every((key) => DATED.test(key))) return null;
  return Object.entries(value).map(([date, row]) => (isRecord(row) ? { '': date, ...row } : row));
}

/** A service names the ticker once, beside the rows or in an object of notes: `{"meta": {"symbol": ...}}`. */
function withTicker(records: unknown[], wrapper: Record<string, unknown>): unknown[] {
  const tickerKeyIn = (object: object): string | undefined =>
    Object.keys(object).find((key) => TICKER_KEYS.has(keyOf(key.replace(/^\d+\. /, ''))));
  const notes = Object.keys(wrapper).filter((key) => /^meta/i.test(key));
  const ticker = [wrapper, ...notes.map((key) => wrapper[key])]
    .filter(isRecord)
    .map((it) => it[tickerKeyIn(it) ?? ''])
    .find((it) => typeof it === 'string');
  if (!ticker) return records;
  return records.map((row) => (isRecord(row) && !tickerKeyIn(row) ? { ...row, ticker } : row));
}

function rowOf(value: unknown, place: Place): RawRow {
  if (!isRecord(value)) return { ...place, problem: 'it is not a JSON object with named fields' };
  const [keys, cells] = [Object.keys(value), Object.values(value)];
  if (keys.length === 1 && REFUSAL_KEYS.includes(keys[0] as string))
    return {
      ...place,
      problem: `it holds a service's message and no data (${quoted(cells[0])}); download it again`,
    };
  return { ...place, keys, cells };
}

/**
 * Cuts a stream of JSON into an array's elements, or into whole objects, without parsing them.
 * Each piece is then parsed alone, so a bad one costs no other.
 */
export class JsonSplitter {
  /** The depth at which pieces lie. */
  private readonly level: number;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private line = 1;
  /** The unfinished piece, as far as earlier chunks hold it. */
  private open: JsonPiece | null = null;

  constructor(isArray: boolean) {
    this.level = isArray ? 1 : 0;
  }

  write(chunk: string): JsonPiece[] {
    const pieces: JsonPiece[] = [];
    let start = 0;
    const close = (end: number): void => {
      if (this.open) pieces.push({ ...this.open, json: this.open.json + chunk.slice(start, end) });
      this.open = null;
    };
    for (let at = 0; at < chunk.length && this.depth <= LIMITS.depth; at++) {
      const character = chunk[at] as string;
      if (character === '\n') this.line++;
      if (this.inString) {
        this.inString = this.escaped || character !== '"';
        this.escaped = !this.escaped && character === '\\';
      } else if (this.depth <= this.level && ',[]'.includes(character) && this.isFrame(character)) {
        close(at);
      } else if (character > ' ') {
        if (!this.open) [this.open, start] = [{ json: '', line: this.line }, at];
        if (character === '"') this.inString = true;
        if (character === '{' || character === '[') this.depth++;
        if ((character === '}' || character === ']') && --this.depth <= this.level) close(at + 1);
      }
    }
    if (this.open) this.open.json += chunk.slice(start);
    return pieces;
  }

  checkLimits(): void {
    if (this.depth > LIMITS.depth) {
      throw new InputError(`its values nest over ${LIMITS.depth} deep, which is the limit`);
    }
    if (this.open) checkRowSize(this.open.json.length, this.open.line);
  }

  end(): void {
    if (this.open || this.depth !== 0) {
      throw new InputError(`the JSON from line ${this.open?.line ?? this.line} on is cut off or not valid`);
    }
  }

  /** Steps over the outer array's own brackets and commas. */
  private isFrame(character: string): boolean {
    if (character === '[' && this.depth === this.level) return false;
    if (character !== ',') this.depth += character === '[' ? 1 : -1;
    return true;
  }
}
