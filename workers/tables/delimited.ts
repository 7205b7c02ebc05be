import Papa from 'papaparse';
import { InputError } from '../../core/errors.ts';
import { LIMITS } from './limits.ts';
import { type Batches, checkRowSize, type RawRow } from './raw-row.ts';

// A space after the separator has to count as part of it, or a quote behind the space would not open a cell.
const SEPARATORS = [', ', '; ', ',', ';', '\t', '|'];
const SAMPLE_ROWS = LIMITS.rowsAboveHeader + 20;
const BROKEN_QUOTE = 'a quoted cell is not closed properly; a quote inside one must be doubled';

/** The separator that finds the most known names in one row, and then the most rows as wide as that one. */
export function chooseSeparator(head: string, countNames: (cells: unknown[]) => number): string {
  const trials = SEPARATORS.map((delimiter) => {
    const rows = Papa.parse<string[]>(head, { delimiter, newline: '\n', preview: SAMPLE_ROWS }).data;
    const counts = rows.map(countNames);
    const names = Math.max(0, ...counts);
    const width = rows[counts.indexOf(names)]?.length ?? 0;
    return { delimiter, names, width, fitting: rows.filter((row) => row.length === width).length };
  });
  trials.sort((a, b) => b.names - a.names || b.width - a.width || b.fitting - a.fitting);
  return trials[0]?.delimiter ?? ',';
}

/** Rows are numbered as a spreadsheet shows them, however many lines their cells span. */
export async function* delimitedRows(text: AsyncIterable<string>, delimiter: string): Batches {
  let pending = '';
  let unfinished = 0;
  let line = 1;
  let brokenQuotes = 0;

  /** Takes whole rows off `pending`. A broken quote costs one line, not all the rows that it swallowed. */
  function* takeRows(moreToCome: boolean): Generator<RawRow[]> {
    for (let broken = true; broken; ) {
      pending = evenlySpaced(pending, delimiter);
      const rows: RawRow[] = [];
      let start = 0;
      broken = false;
      const parser: Papa.Parser = new Papa.Parser({
        delimiter,
        newline: '\n',
        step({ data, errors, meta }: Papa.ParseStepResult<string[][]>): void {
          broken = errors.length > 0;
          const end = broken ? pending.indexOf('\n', start) + 1 || pending.length : meta.cursor;
          rows.push(broken ? { line, problem: BROKEN_QUOTE } : { line, cells: data[0] ?? [] });
          line++;
          start = end;
          if (broken) parser.abort();
        },
      });
      parser.parse(pending, 0, moreToCome);
      pending = pending.slice(start);
      yield rows;
      if (broken && ++brokenQuotes >= LIMITS.brokenQuotes) {
        throw new InputError(`${LIMITS.brokenQuotes} rows have broken quotes; save it as CSV again`);
      }
    }
  }

  for await (const chunk of text) {
    pending += chunk;
    // Waiting until an unfinished row has doubled keeps the time linear in its length.
    if (pending.length < Math.min(2 * unfinished, LIMITS.rowCharacters + 1)) continue;
    yield* takeRows(true);
    unfinished = pending.length;
    checkRowSize(unfinished, line, 'row');
  }
  yield* takeRows(false);
}

/** Beside a quoted cell, a separator counts with or without its space. The text begins at the start of a row. */
function evenlySpaced(text: string, delimiter: string): string {
  if (delimiter.length === 1) return text;
  const mark = delimiter[0];
  const cell = new RegExp(`(?<=^|\\n|${delimiter}|(${mark}))(?:"[^"]*(?:"|$))+(${mark}(?=[^ "]))?`, 'g');
  return text.replace(cell, (quoted, before, after) => `${before ? ' ' : ''}${quoted}${after ? ' ' : ''}`);
}
