import { messageOf } from '../../core/errors.ts';
import { JsonSplitter } from './json-splitter.ts';
import { type Batches, checkRowSize, type Place, type RawRow } from './raw-row.ts';

const WRAPPER_KEYS = ['data', 'rows', 'records', 'results', 'disclosures', 'filings', 'prices'];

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
  const records = isObject(value) ? recordsWithin(value) : null;
  return (
    records?.map((record, index) => rowOf(record, { ...place, record: index + 1 })) ?? [rowOf(value, place)]
  );
}

/** The rows of `{"data": [...]}`, of `{"0": row, "1": row}`, and of pandas' `{"column": {"0": cell}}`. */
function recordsWithin(object: Record<string, unknown>): unknown[] | null {
  const wrapped = WRAPPER_KEYS.map((key) => object[key]).find(Array.isArray);
  const values = Object.values(object);
  if (wrapped?.some(isObject) && !('text' in object)) return wrapped;
  if (!values[0] || !values.every(isObject)) return null;
  if ('0' in object) return values;
  const columns = Object.entries(object) as [string, Record<string, unknown>][];
  const indexes = Object.keys(values[0]);
  if (values.some((cells) => Object.keys(cells).length !== indexes.length)) return null;
  return indexes.map((index) =>
    Object.fromEntries([['', index], ...columns.map(([name, cells]) => [name, cells[index]])]),
  );
}

function rowOf(value: unknown, place: Place): RawRow {
  if (!isObject(value)) return { ...place, problem: 'it is not a JSON object with named fields' };
  return { ...place, keys: Object.keys(value), cells: Object.values(value) };
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
