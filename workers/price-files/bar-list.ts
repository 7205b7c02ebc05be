import type { Bar } from '../../core/market/daily-returns.ts';

const FIELDS = [
  'open',
  'close',
  'adjustedOpen',
  'adjustedClose',
  'split',
  'dividend',
  'divisor',
  'dividendFactor',
  'unclearFactor',
  'totalReturn',
] as const;
type Field = (typeof FIELDS)[number];

interface Conflict {
  date: string;
  lines: [number, number];
}

/** One security's rows in one file, kept as columns of numbers: an object for each would triple the memory. */
export class BarList {
  private readonly dates: string[] = [];
  private readonly lines: number[] = [];
  /** Only for the fields that some row has. */
  private readonly columns: { field: Field; values: number[] }[] = [];
  private unseen: readonly Field[] = FIELDS;

  add(bar: Bar, line: number): void {
    for (const field of this.unseen) {
      if (typeof bar[field] !== 'number') continue;
      this.columns.push({ field, values: this.dates.map(() => Number.NaN) });
      this.unseen = this.unseen.filter((other) => other !== field);
    }
    for (const { field, values } of this.columns) values.push(bar[field] ?? Number.NaN);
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
    for (const { field, values } of this.columns) {
      const value = values[index] as number;
      bar[field] = Number.isNaN(value) ? null : value;
    }
    return bar;
  }
}

function differ(a: Bar, b: Bar): boolean {
  return FIELDS.some((field) => a[field] !== b[field]);
}
