import type { Problem } from '../../core/disclosure/disclosure.ts';
import { InputError } from '../../core/errors.ts';
import { type ColumnSpec, Columns } from './columns.ts';
import { Conventions } from './conventions.ts';
import { causeOf } from './file-content.ts';
import { RowNamer } from './name-rows.ts';
import { openTable } from './open-table.ts';
import type { Batches } from './raw-row.ts';
import { Survey, type SurveySpec } from './survey.ts';
import type { TableRow } from './table-row.ts';
import type { TableSettings } from './table-settings.ts';

export interface TableSpec<Name extends string> extends ColumnSpec<Name>, SurveySpec<Name> {
  flags?: TableSettings;
  /** Rearranges a layout that is not a row to a record, before its columns are looked for. */
  reshape?: (rows: Batches, columns: Columns<string>) => Batches;
}

/**
 * Streams the rows of a CSV, TSV, JSON Lines, JSON, xlsx or Parquet file, packed with gzip or not.
 * It never throws for what the file holds: a bad row is a Problem, and so is a file that cannot be read (on).
 */
export async function* readTable<Name extends string>(
  path: string,
  spec: TableSpec<Name>,
): AsyncGenerator<TableRow<Name> | Problem> {
  let last: TableRow<Name> | Problem | undefined;
  try {
    const { flags = {}, reshape = (rows) => rows } = spec;
    const columns = new Columns(spec);
    const table = await openTable(path, columns, flags.encoding);
    const conventions = new Conventions(flags, table.separator?.startsWith(';'));
    const batches = (): NamedBatches<Name> =>
      namedBatches(reshape(table.rows(), columns), new RowNamer(path, columns, conventions));
    const survey = new Survey(spec, conventions, () => readableRows(batches()));
    for await (const batch of batches()) {
      for (last of batch) {
        if (!('problem' in last) && survey.isNeededFor(last)) await survey.settleFor(last);
        yield last;
      }
    }
    if (!last) yield { origin: path, problem: 'it has no rows' };
  } catch (error) {
    const extent = last ? `nothing after ${last.origin} was read: ` : '';
    yield { origin: path, problem: extent + causeOf(error) };
  }
}

/** What `read` makes of a row; or, if it throws an InputError as a row's readers do, the row's Problem. */
export function attempt<T>(row: { origin: string }, read: () => T): T | Problem {
  try {
    return read();
  } catch (error) {
    if (error instanceof InputError) return { origin: row.origin, problem: error.message };
    throw error;
  }
}

type NamedBatches<Name extends string> = AsyncGenerator<(TableRow<Name> | Problem)[]>;

async function* namedBatches<Name extends string>(
  batches: Batches,
  namer: RowNamer<Name>,
): NamedBatches<Name> {
  for await (const batch of batches) {
    yield namer.name(batch);
    if (namer.hopeless) break;
  }
  yield namer.end();
}

async function* readableRows<Name extends string>(
  batches: NamedBatches<Name>,
): AsyncGenerator<TableRow<Name>> {
  try {
    for await (const batch of batches) for (const row of batch) if (!('problem' in row)) yield row;
  } catch {
    // The main pass stops at the same place, and says why.
  }
}
