import { closest } from 'fastest-levenshtein';
import type { Extras } from '../aggregator/aggregator.ts';
import { type DecimalMark, meansNoValue, numberIn, readNumber } from '../cell-numbers.ts';
import type { OwnColumns } from '../disclosure/disclosure.ts';
import { InputError } from '../errors.ts';
import { ofKind, type Roster, scoreOf } from '../panel/roster.ts';
import { quoted } from '../quoted.ts';
import { type FullRow, TONE_COLUMNS, type Toned } from '../report/columns.ts';
import { ownNamer } from '../report/own-columns.ts';

export type ExtrasOf = (row: Toned & Pick<FullRow, 'others' | 'columns'>) => Extras;

/**
 * Gives a row's further inputs for the combined aggregator, under their names in judgments.csv. Training, pages and
 * live rounds all come through here. `features` are headers of the input's own columns.
 */
export function extrasReader(roster: Roster, features: string[]): ExtrasOf {
  const measures = ofKind(roster, 'measure');
  const names = features.length > 0 ? features.map(ownNamer(roster)) : [];
  return (row) =>
    Object.fromEntries([
      ...measures.map((measure) => [`${measure.agent}_score`, scoreOf(measure, row.others?.[measure.agent])]),
      ...TONE_COLUMNS.map(([name, cell]) => [name, cell(row)]).filter(([, tone]) => tone !== null),
      ...features.map((header, at) => [names[at], numberIn(cellIn(row.columns, header))]),
    ]);
}

function cellIn(columns: OwnColumns | null | undefined, header: string): string | undefined {
  return columns && Object.hasOwn(columns, header) ? columns[header] : undefined;
}

export function whyNoNumber(header: string, cell = ''): string | null {
  if (numberIn(cell) !== null || meansNoValue(cell.trim())) return null;
  return `the feature ${quoted(header)} is ${quoted(cell)}, which is not plainly one number, as -1.25 or 1234 is`;
}

/** Why an aggregator that reads these features cannot predict a live row. Null if it can. */
export function whyUnservable(features: string[], columns: OwnColumns | null | undefined): string | null {
  const lacking = features.find((header) => numberIn(cellIn(columns, header)) === null);
  return lacking === undefined ? null : `${LACKS_FEATURE} ${quoted(lacking)}`;
}

export const LACKS_FEATURE = 'the aggregator in service needs a number in the column';

/** Refuses a feature that no row has, or that holds something other than numbers. A cell may be empty. */
export async function checkFeatures(
  features: string[],
  rows: Iterable<Located> | AsyncIterable<Located>,
  decimal?: DecimalMark,
): Promise<void> {
  if (features.length === 0) return;
  const headers = new Set<string>();
  const marks = new Map<string, string>();
  for await (const { origin, columns } of rows) {
    for (const header of Object.keys(columns ?? {})) headers.add(header);
    for (const header of features) {
      const cell = cellIn(columns, header) ?? '';
      const problem = whyNoNumber(header, cell);
      if (problem) throw new InputError(`${origin}: ${problem}; correct the cell, or leave it empty.`);
      // Beside decimal commas, `1.234` is probably a thousand and more.
      if (!/[.,]\d/.test(cell)) continue;
      const [mark, usual = mark] = [
        Object.keys(readNumber(cell.trim()))[0] as DecimalMark,
        decimal ?? marks.get(header),
      ];
      if (mark !== usual)
        throw new InputError(
          `${origin}: the feature ${quoted(header)} is ${quoted(cell)}, but its decimal mark is the ${usual}; use that alone, with no mark for thousands.`,
        );
      marks.set(header, mark);
    }
  }
  const unknown = features.find((header) => !headers.has(header));
  if (unknown === undefined) return;
  const advice =
    headers.size > 0 ? `did you mean ${quoted(closest(unknown, [...headers]))}?` : 'these rows have none.';
  throw new InputError(`--feature ${quoted(unknown)} is not one of the input's own columns; ${advice}`);
}

interface Located {
  origin: string;
  columns?: OwnColumns | null | undefined;
}
