import { JSONParser, TokenType } from '@streamparser/json';
import { InputError, messageOf } from '../../core/errors.ts';
import { LIMITS } from './limits.ts';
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
    yield lines.flatMap((json) => rowsOfLine(json, line++));
  }
  yield rowsOfLine(pending, line);
}

function rowsOfLine(json: string, line: number): RawRow[] {
  if (!/\S/.test(json)) return [];
  try {
    return rowsOfValue(JSON.parse(json), { line });
  } catch (error) {
    return [{ line, problem: `it is not valid JSON (${messageOf(error)})` }];
  }
}

/** An array is read an element at a time; an object has to be held whole. */
export async function* jsonDocumentRows(text: AsyncIterable<string>, isArray: boolean): Batches {
  const parser = new JSONParser({ paths: [isArray ? '$.*' : '$'], keepStack: false, separator: '' });
  let rows: RawRow[] = [];
  let [line, startLine, depth, record, size] = [1, 1, 0, 0, 0];
  parser.onToken = ({ token }): void => {
    if (depth === Number(isArray)) startLine = line;
    if (token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET) depth--;
    if ((token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET) && ++depth > LIMITS.depth) {
      throw new InputError(`its values nest over ${LIMITS.depth} deep, which is the limit`);
    }
  };
  parser.onValue = ({ value }): void => {
    for (const row of rowsOfValue(value, { line: startLine, record: ++record })) rows.push(row);
    size = 0;
  };
  try {
    for await (const chunk of text) {
      size += chunk.length;
      checkRowSize(size, startLine);
      for (const piece of chunk.split(/(?<=\n)/)) {
        parser.write(piece);
        if (piece.endsWith('\n')) line++;
      }
      yield rows;
      rows = [];
    }
    if (depth > 0) throw new InputError(`the JSON is cut off on line ${line}`);
  } catch (error) {
    yield rows;
    if (error instanceof InputError) throw error;
    throw new InputError(`line ${line} is not valid JSON (${messageOf(error)})`);
  }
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
  return Object.keys(values[0]).map((index) =>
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
