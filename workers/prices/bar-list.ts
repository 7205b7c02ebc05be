import type { Bar } from '../../core/market/daily-returns.ts';

const FIELDS = [
  'open',
  'close',
  'adjustedOpen',
  'adjustedClose',
  'split',
  'dividend',
  'totalReturn',
] as const;

export interface Conflict {
  date: string;
  lines: [number, number];
}

/** One security's rows in one file, kept as columns of numbers: an object for each would triple the memory. */
export class BarList {
  private readonly dates: string[] = [];
  private readonly lines: number[] = [];
  private readonly columns: (number[] | undefined)[] = [];

  add(bar: Required<Bar>, line: number): void {
    FIELDS.forEach((field, at) => {
      if (bar[field] !== null) this.columns[at] ??= this.dates.map(() => Number.NaN);
      this.columns[at]?.push(bar[field] ?? Number.NaN);
    });
    this.dates.push(bar.date);
    this.lines.push(line);
  }

  /** In order of date, each date once. A date whose rows differ is left without prices. */
  sorted(): { bars: Bar[]; conflicts: Conflict[] } {
    const rows = this.dates.map((date, index) => ({
      bar: this.barAt(date, index),
      line: this.lines[index] ?? 0,
    }));
    rows.sort((a, b) => (a.bar.date < b.bar.date ? -1 : Number(a.bar.date > b.bar.date)));
    const bars: Bar[] = [];
    const conflicts: Conflict[] = [];
    let first: (typeof rows)[number] | undefined;
    for (const row of rows) {
      const { date } = row.bar;
      if (date !== first?.bar.date) {
        first = row;
        bars.push(row.bar);
      } else if (conflicts.at(-1)?.date !== date && differ(first.bar, row.bar)) {
        conflicts.push({ date, lines: [first.line, row.line] });
        bars[bars.length - 1] = { date, open: null, close: null };
      }
    }
    return { bars, conflicts };
  }

  private barAt(date: string, index: number): Bar {
    const bar: Bar = { date, open: null, close: null };
    FIELDS.forEach((field, at) => {
      const value = this.columns[at]?.[index];
      if (value !== undefined) bar[field] = Number.isNaN(value) ? null : value;
    });
    return bar;
  }
}

function differ(a: Bar, b: Bar): boolean {
  return FIELDS.some((field) => a[field] !== b[field]);
}
