import { chunksOf } from '../collections.ts';
import { sumOf } from '../vectors.ts';
import type { CellValue, Column } from './columns.ts';

/** `day` is `YYYY-MM-DD`. Stata has no zones, so a `time` keeps the clock that its text shows. */
export type StataKind = 'text' | 'number' | 'day' | 'time';

const NAME_LENGTH = 32;
const LABEL_LENGTH = 80;
const RESERVED =
  /^(?:_all|_b|byte|_coef|_cons|double|float|if|in|int|long|_n|_N|_pi|_pred|_r_\w+|_rc|_se|_skip|str\d+|strL|using|with)$/;

// The rest is Stata's format 118, which `help dta` describes.
const LONGEST_FIXED_TEXT = 2045;
const LONG_TEXT = 32768;
const DOUBLE = 65526;
const MISSING = 2 ** 1023;
const EPOCH = Date.UTC(1960, 0, 1);
const DAY_MS = 86_400_000;
const FORMATS = { number: '%10.0g', day: '%tdCCYY-NN-DD', time: '%tcCCYY-NN-DD_HH:MM:SS' };
const WIDEST_SHOWN = 40;
const ROWS_PER_CHUNK = 1000;

interface Variable<Row> {
  cell: Column<Row>[1];
  kind: StataKind;
  /** Stata's code, which for a text of fixed width is that width. */
  type: number;
  bytes: number;
}

/** Names that Stata accepts, all different. One that is already valid is never taken by another. */
export function stataNames(names: string[]): string[] {
  const plain = names.map((name) => {
    const letters = name.normalize('NFKD').replace(/\p{M}/gu, '').replace(/\W+/g, '_');
    const valid = /^\d|^_?$/.test(letters) || RESERVED.test(letters) ? `v_${letters}` : letters;
    return valid.slice(0, NAME_LENGTH);
  });
  const taken = new Set(plain.filter((name, at) => name === names[at]));
  return plain.map((stem, at) => {
    if (stem === names[at] && names.indexOf(stem) === at) return stem;
    let name = stem;
    for (let number = 2; taken.has(name); number++)
      name = `${stem.slice(0, NAME_LENGTH - `_${number}`.length)}_${number}`;
    taken.add(name);
    return name;
  });
}

/** A .dta file. Each variable's label is its column's name. It holds no clock time, so equal rows give equal bytes. */
export function* stataFile<Row>(
  columns: Column<Row>[],
  kinds: StataKind[],
  rows: Row[],
): Generator<Uint8Array> {
  const { variables, longTexts } = measured(columns, kinds, rows);
  const width = sumOf(variables.map(({ bytes }) => bytes));
  const names = columns.map(([name]) => name);
  const header = tagged(
    'header',
    tagged('release', Buffer.from('118')),
    tagged('byteorder', Buffer.from('LSF')),
    tagged('K', whole(columns.length, 2)),
    tagged('N', whole(rows.length, 8)),
    tagged('label', whole(0, 2)),
    tagged('timestamp', whole(0, 1)),
  );
  const descriptors = [
    tagged('variable_types', ...variables.map(({ type }) => whole(type, 2))),
    tagged('varnames', ...stataNames(names).map((name) => padded(name, 129))),
    tagged('sortlist', Buffer.alloc(2 * (columns.length + 1))),
    tagged('formats', ...variables.map((variable) => padded(formatOf(variable), 57))),
    tagged('value_label_names', Buffer.alloc(129 * columns.length)),
    tagged('variable_labels', ...names.map((name) => padded([...name].slice(0, LABEL_LENGTH).join(''), 321))),
    tagged('characteristics'),
  ];
  const ending = [
    tagged('strls', Buffer.concat(longTexts)),
    tagged('value_labels'),
    Buffer.from('</stata_dta>'),
  ];
  const opening = Buffer.concat([Buffer.from('<stata_dta>'), header]);
  // The map gives the start of the file, of itself and of each later part, and then the end.
  const sizes = [
    0,
    opening.length,
    '<map></map>'.length + 14 * 8,
    ...descriptors.map(({ length }) => length),
    '<data></data>'.length + width * rows.length,
    ...ending.map(({ length }) => length),
  ];
  const starts = sizes.map((_, at) => sumOf(sizes.slice(0, at + 1)));
  yield Buffer.concat([opening, tagged('map', ...starts.map((start) => whole(start, 8))), ...descriptors]);
  yield Buffer.from('<data>');
  for (const chunk of chunksOf([...rows.entries()], ROWS_PER_CHUNK)) yield records(variables, width, chunk);
  yield Buffer.concat([Buffer.from('</data>'), ...ending]);
}

/** A text is as wide as its longest cell. Past Stata's limit its cells are kept after the rows, in their order. */
function measured<Row>(
  columns: Column<Row>[],
  kinds: StataKind[],
  rows: Row[],
): { variables: Variable<Row>[]; longTexts: Buffer[] } {
  const variables = columns.map(([, cell], column): Variable<Row> => {
    const kind = kinds[column] as StataKind;
    if (kind !== 'text') return { cell, kind, type: DOUBLE, bytes: 8 };
    const bytes = rows.reduce((most, row) => Math.max(most, Buffer.byteLength(textOf(cell(row)))), 1);
    return bytes > LONGEST_FIXED_TEXT
      ? { cell, kind, type: LONG_TEXT, bytes: 8 }
      : { cell, kind, type: bytes, bytes };
  });
  const longTexts = rows.flatMap((row, at) =>
    variables.flatMap(({ cell, type }, column) => {
      const text = type === LONG_TEXT ? textOf(cell(row)) : '';
      if (text === '') return [];
      const body = Buffer.from(`${text}\0`);
      const [place, isText] = [[whole(column + 1, 4), whole(at + 1, 8)], whole(130, 1)];
      return Buffer.concat([Buffer.from('GSO'), ...place, isText, whole(body.length, 4), body]);
    }),
  );
  return { variables, longTexts };
}

function records<Row>(variables: Variable<Row>[], width: number, rows: [at: number, row: Row][]): Buffer {
  const chunk = Buffer.alloc(width * rows.length);
  let offset = 0;
  for (const [at, row] of rows) {
    for (const [column, { cell, kind, type, bytes }] of variables.entries()) {
      const value = cell(row);
      if (kind !== 'text') chunk.writeDoubleLE(numberOf(value, kind), offset);
      else if (type !== LONG_TEXT) chunk.write(textOf(value), offset);
      else if (textOf(value) !== '') {
        chunk.writeUInt16LE(column + 1, offset);
        chunk.writeUIntLE(at + 1, offset + 2, 6);
      }
      offset += bytes;
    }
  }
  return chunk;
}

/** A NUL would end the text. */
function textOf(value: CellValue): string {
  return String(value ?? '').replaceAll('\0', ' ');
}

function numberOf(value: CellValue, kind: Exclude<StataKind, 'text'>): number {
  if (value === null) return MISSING;
  if (kind === 'day') return (Date.parse(String(value)) - EPOCH) / DAY_MS;
  if (kind === 'time') return Date.parse(`${String(value).slice(0, 19)}Z`) - EPOCH;
  return Number.isFinite(value) ? Number(value) : MISSING;
}

function formatOf<Row>({ kind, type }: Variable<Row>): string {
  return kind === 'text' ? `%-${Math.min(type, WIDEST_SHOWN)}s` : FORMATS[kind];
}

function tagged(tag: string, ...parts: Buffer[]): Buffer {
  return Buffer.concat([Buffer.from(`<${tag}>`), ...parts, Buffer.from(`</${tag}>`)]);
}

function whole(value: number, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.writeUIntLE(value, 0, Math.min(bytes, 6));
  return buffer;
}

function padded(text: string, bytes: number): Buffer {
  const buffer = Buffer.alloc(bytes);
  buffer.write(text);
  return buffer;
}
