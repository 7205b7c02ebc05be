import { InputError } from '../../core/errors.ts';
import { LIMITS } from './limits.ts';

/** Where a row begins. `line` is its row in a spreadsheet, and its line in JSON. */
export interface Place {
  line: number;
  sheet?: string;
  /** Counts the values of a JSON document, which may all be on one line. */
  record?: number;
}

/** A row as its format gives it. One without `keys` takes its names from a header above it. */
export interface Cells extends Place {
  cells: unknown[];
  keys?: string[];
}

export type RawRow = Cells | (Place & { problem: string });

/** Rows travel in batches, since a promise for each would cost more than parsing it. */
export type Batches = AsyncIterable<RawRow[]>;

export function originOf(path: string, { line, sheet, record }: Place): string {
  const within = sheet === undefined ? record && `record ${record}` : `sheet ${sheet}`;
  return within ? `${path}:${line} (${within})` : `${path}:${line}`;
}

export function isBlank(cell: unknown): boolean {
  return cell === null || cell === undefined || (typeof cell === 'string' && !/\S/.test(cell));
}

export function checkRowSize(characters: number, line: number, counts: 'row' | 'line' = 'line'): void {
  if (characters > LIMITS.rowCharacters) {
    const limit = LIMITS.rowCharacters.toLocaleString('en-US');
    const row = counts === 'row' ? `row ${line}` : `the row on line ${line}`;
    throw new InputError(`${row} is longer than ${limit} characters, which is the limit`);
  }
}
