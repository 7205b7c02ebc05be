import { type ParquetWriteOptions, parquetWriteBuffer } from 'hyparquet-writer';
import type { Drift, Mean } from '../../../core/evaluation/drift.ts';
import type { Column } from '../../../core/report/columns.ts';
import { type StataKind, stataFile } from '../../../core/report/stata.ts';
import type { RunResults } from './study.ts';
import { type Chunks, csvChunks, tableFiles } from './write-results.ts';

type SchemaElement = NonNullable<ParquetWriteOptions['schema']>[number];
type Storage = Pick<SchemaElement, 'type' | 'converted_type'>;

const TEXT: Storage = { type: 'BYTE_ARRAY', converted_type: 'UTF8' };
const DOUBLE: Storage = { type: 'DOUBLE' };
/** By name and not by value, so that a column keeps its type in an export where it is empty. The first match counts. */
const STORAGE: [name: RegExp, storage: Storage][] = [
  [/^own_return$/, TEXT],
  [/^(released_at|cut_off)$/, { type: 'INT64', converted_type: 'TIMESTAMP_MILLIS' }],
  [/^date$|_(date|released)$/, { type: 'INT32', converted_type: 'DATE' }],
  [/^tokens_/, { type: 'INT32' }],
  [/(probability|return|benchmark|tone|threshold|baseline|bps)$/, DOUBLE],
];

const STATA_KINDS: Record<string, StataKind> = { UTF8: 'text', DATE: 'day', TIMESTAMP_MILLIS: 'time' };

/** One day of one curve of the drift plot. */
interface DriftPoint extends Mean {
  score: string;
  /** A fifth's number, or `top_less_bottom`. */
  curve: string;
  n: number;
  day: number;
}

const DRIFT_COLUMNS: Column<DriftPoint>[] = [
  ['score', ({ score }) => score, 'text'],
  ['curve', ({ curve }) => curve, 'text'],
  ['n', ({ n }) => n, 'number'],
  ['day', ({ day }) => day, 'number'],
  ['mean', ({ mean }) => mean, 'number'],
  ['low', ({ interval }) => interval?.[0] ?? null, 'number'],
  ['high', ({ interval }) => interval?.[1] ?? null, 'number'],
];

const WRITERS = { csv: csvChunks, jsonl: jsonLines, parquet, stata };

/** The tables that `run` writes, and the points of the drift plot if there is one, in one format. */
export function rowFiles(format: keyof typeof WRITERS, results: RunResults): Record<string, Chunks> {
  const [extension, write] = [format === 'stata' ? 'dta' : format, WRITERS[format]];
  const points = results.drift ? driftPoints(results.drift) : [];
  return {
    ...tableFiles(results, extension, write),
    ...(points.length > 0 && { [`drift.${extension}`]: write(DRIFT_COLUMNS, points) }),
  };
}

function* jsonLines<Row>(columns: Column<Row>[], rows: Row[]): Generator<string> {
  for (const row of rows)
    yield `${JSON.stringify(Object.fromEntries(columns.map(([name, cell]) => [name, cell(row)])))}\n`;
}

function storageOf<Row>([name, , type]: Column<Row>): Storage {
  if (type) return { text: TEXT, number: DOUBLE }[type];
  return STORAGE.find(([pattern]) => pattern.test(name))?.[1] ?? TEXT;
}

function stata<Row>(columns: Column<Row>[], rows: Row[]): Iterable<Uint8Array> {
  const kinds = columns.map((column) => STATA_KINDS[storageOf(column).converted_type ?? ''] ?? 'number');
  return stataFile(columns, kinds, rows);
}

function* parquet<Row>(columns: Column<Row>[], rows: Row[]): Generator<Uint8Array> {
  const fields = columns.map(
    (column): SchemaElement => ({ name: column[0], repetition_type: 'OPTIONAL', ...storageOf(column) }),
  );
  const columnData = columns.map(([name, cell], column) => {
    const isTime = /^(DATE|TIMESTAMP)/.test(fields[column]?.converted_type ?? '');
    const values = rows.map(cell);
    return { name, data: isTime ? values.map((value) => (value === null ? null : new Date(value))) : values };
  });
  const schema = [{ name: 'root', num_children: fields.length }, ...fields];
  yield new Uint8Array(parquetWriteBuffer({ columnData, schema }));
}

function driftPoints({ days, scores }: Drift): DriftPoint[] {
  return scores.flatMap(({ score, fifths, top_less_bottom }) => {
    const ends = (fifths[0]?.n ?? 0) + (fifths.at(-1)?.n ?? 0);
    const curves = [
      ...fifths.map(({ fifth, n, path }) => ({ curve: String(fifth), n, path })),
      { curve: 'top_less_bottom', n: ends, path: top_less_bottom.path },
    ];
    return curves.flatMap(({ curve, n, path }) =>
      path.map((point, at) => ({ score, curve, n, day: days[at] as number, ...point })),
    );
  });
}
