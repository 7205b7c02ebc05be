import type { Problem } from '../../core/disclosure/disclosure.ts';
import type { Columns, Layout } from './columns.ts';
import type { Conventions } from './conventions.ts';
import { LIMITS } from './limits.ts';
import { type Cells, isBlank, originOf, type RawRow } from './raw-row.ts';
import { TableRow } from './table-row.ts';

/** The search for one sheet's header. `nearest` is the row most like one, for the message if none is found. */
interface Search {
  rows: number;
  names: number;
  nearest: Problem;
  /** The most filled cells in any row. */
  widest: number;
}

/** A sheet with none of the known names, and no more cells than this to a row, holds notes and no data. */
const WIDEST_NOTE = 2;

/** With the ticker and the date that its row has, if the table has such columns. */
export function withWrittenNames(problem: Problem, row: TableRow<string>): Problem {
  const date = row.written('released_at') ?? row.written('time');
  return { ...problem, ticker: row.written('ticker'), date };
}

/** Gives rows their columns' names: from their own keys, or from the header that it finds above them. */
export class RowNamer<Name extends string> {
  private sheet: string | undefined;
  private search: Search | null = null;
  private header: Layout<Name> | null = null;
  private width = 0;
  private notes: Problem | null = null;
  private keyed: { keys: string[]; layout: Layout<Name> } | null = null;

  constructor(
    private readonly path: string,
    private readonly columns: Columns<Name>,
    private readonly conventions: Conventions,
  ) {}

  /** No header can come any more, so the rest of the file need not be read. */
  get hopeless(): boolean {
    return this.sheet === undefined && this.search !== null && this.search.rows > LIMITS.rowsAboveHeader;
  }

  name(batch: RawRow[]): (TableRow<Name> | Problem)[] {
    const named: (TableRow<Name> | Problem)[] = [];
    for (const raw of batch) {
      if (raw.sheet !== this.sheet) named.push(...this.endSheet());
      this.sheet = raw.sheet;
      const row = this.nameRow(raw);
      if (row) named.push(row);
    }
    return named;
  }

  /** Sheets of notes are a problem only in a workbook that has no table. */
  end(): Problem[] {
    const problems = this.endSheet();
    return this.notes && this.width === 0 && problems.length === 0 ? [this.notes] : problems;
  }

  private endSheet(): Problem[] {
    const { search } = this;
    this.search = null;
    this.header = null;
    if (!search) return [];
    if (search.names > 0 || search.widest > WIDEST_NOTE) return [search.nearest];
    this.notes ??= search.nearest;
    return [];
  }

  private nameRow(raw: RawRow): TableRow<Name> | Problem | null {
    if ('problem' in raw) return this.problem(raw, raw.problem);
    if (raw.keys) return this.rowIn(this.layoutOfKeys(raw.keys), raw);
    if (raw.cells.every(isBlank)) return null;
    if (!this.header) return this.tryAsHeader(raw);
    const { headers } = this.header;
    // Files that were joined end to end repeat their header.
    if (headers.every((header, at) => header === String(raw.cells[at] ?? '').trim())) return null;
    const filled = raw.cells.findLastIndex((cell) => !isBlank(cell)) + 1;
    if (raw.cells.length < this.width || filled > headers.length) {
      const fix = filled > headers.length ? '; put quotes around a cell that holds the separator' : '';
      return withWrittenNames(
        this.problem(raw, `the header has ${this.width} cells and this row has ${raw.cells.length}${fix}`),
        new TableRow<string>(this.path, raw, this.header, this.conventions),
      );
    }
    return this.rowIn(this.header, raw);
  }

  private tryAsHeader(raw: Cells): null {
    const rows = (this.search?.rows ?? 0) + 1;
    if (this.search && this.search.rows > LIMITS.rowsAboveHeader) return null;
    const layout = this.columns.layoutOf(raw.cells);
    if (layout.problem === null) {
      this.header = layout;
      this.width = layout.headers.findLastIndex(Boolean) + 1;
      this.search = null;
      return null;
    }
    const names = this.columns.countNames(raw.cells);
    const widest = Math.max(this.search?.widest ?? 0, raw.cells.filter((cell) => !isBlank(cell)).length);
    this.search =
      this.search && this.search.names >= names
        ? { ...this.search, rows, widest }
        : { rows, widest, names, nearest: this.problem(raw, layout.problem) };
    return null;
  }

  private layoutOfKeys(keys: string[]): Layout<Name> {
    if (this.keyed?.keys.length !== keys.length || this.keyed.keys.some((key, at) => key !== keys[at])) {
      this.keyed = { keys, layout: this.columns.layoutOf(keys) };
    }
    return this.keyed.layout;
  }

  private rowIn(layout: Layout<Name>, raw: Cells): TableRow<Name> | Problem {
    if (layout.problem !== null) return this.problem(raw, layout.problem);
    return new TableRow(this.path, raw, layout, this.conventions);
  }

  private problem(raw: RawRow, problem: string): Problem {
    return { origin: originOf(this.path, raw), problem };
  }
}
