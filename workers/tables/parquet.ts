import type { AsyncBuffer, SchemaElement } from 'hyparquet';
import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects, parquetSchema } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { InputError, messageOf } from '../../core/errors.ts';
import { checkDocumentSize, isGzip, readBytes } from './file-content.ts';
import type { Batches } from './raw-row.ts';

const UNITS_PER_MILLISECOND = { MILLIS: 1, MICROS: 1e3, NANOS: 1e6 };

/** A row group at a time, and only the columns that are wanted. */
export async function* parquetRows(path: string, isWanted: (name: string) => boolean): Batches {
  try {
    const file = await openParquet(path);
    const metadata = await parquetMetadataAsync(file);
    const fields = parquetSchema(metadata).children.map((child) => child.element);
    const keys = fields.map((field) => field.name);
    const columns = keys.filter(isWanted);
    let rowStart = 0;
    for (const group of metadata.row_groups) {
      checkDocumentSize(Number(group.total_byte_size));
      const rowEnd = rowStart + Number(group.num_rows);
      const records = await parquetReadObjects({ file, metadata, columns, rowStart, rowEnd, compressors });
      for (let first = 0; first < records.length; first += 1000) {
        yield records.slice(first, first + 1000).map((record, index) => ({
          line: rowStart + first + index + 1,
          keys,
          cells: fields.map((field) => plainCell(record[field.name], field)),
        }));
      }
      rowStart = rowEnd;
    }
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`it is not a readable Parquet file (${messageOf(error)})`);
  }
}

async function openParquet(path: string): Promise<AsyncBuffer> {
  return (await isGzip(path)) ? new Uint8Array(await readBytes(path)).buffer : asyncBufferFromFile(path);
}

/** The library gives every date as an instant. Only the schema says whether it is one, or a clock's reading. */
function plainCell(cell: unknown, { logical_type: type, converted_type: oldType }: SchemaElement): unknown {
  if (type?.type === 'TIME' && cell !== null && cell !== undefined) {
    return new Date(Number(cell) / UNITS_PER_MILLISECOND[type.unit]).toISOString().slice(11, 19);
  }
  if (!(cell instanceof Date)) return cell;
  if (Number.isNaN(cell.getTime())) return null;
  const instant = cell.toISOString();
  if (type?.type === 'DATE' || oldType === 'DATE') return instant.slice(0, 10);
  return type?.type === 'TIMESTAMP' && !type.isAdjustedToUTC ? instant.slice(0, -1) : instant;
}
