import { InputError } from '../../core/errors.ts';
import { keyOf } from '../../core/header-key.ts';
import { firstFew, quoted } from '../../core/quoted.ts';

export interface ColumnSpec<Name extends string> {
  /**
   * The headers that each column may have, best first. Letter case, spaces and punctuation do not count.
   * `''` is a first column without a header, as pandas writes its index.
   */
  columns: Record<Name, readonly string[]>;
  /** A list within the list asks for any one of its columns. */
  required: readonly (NoInfer<Name> | readonly NoInfer<Name>[])[];
  /** The columns that are none of these are wanted too. */
  readsOthers?: boolean;
  /** The flag with which a user names a column, for messages. */
  columnFlag?: string;
  /** A column that may be spread over several: those that a user named, or else, where it is absent, those that fit. */
  spread?: { name: NoInfer<Name>; fits: RegExp; named?: string[] };
}

/** Where the columns are in rows that have these headers. */
export interface Layout<Name extends string> {
  headers: string[];
  positions: Partial<Record<Name, number>>;
  /** The columns that the spread one is made of; empty where it is whole. */
  parts: number[];
  /** Why such rows cannot be read; null if they can. */
  problem: string | null;
}

export class Columns<Name extends string> {
  private readonly accepted: [Name, string[]][];
  private readonly known: Set<string>;

  constructor(private readonly spec: ColumnSpec<Name>) {
    this.accepted = (Object.keys(spec.columns) as Name[]).map((name) => [
      name,
      spec.columns[name].map(keyOf),
    ]);
    this.known = new Set(this.accepted.flatMap(([, keys]) => keys).filter(Boolean));
    for (const header of spec.spread?.named ?? []) this.known.add(keyOf(header));
  }

  countNames(cells: unknown[]): number {
    return cells.map(keyOf).filter((key) => this.known.has(key) || this.spec.spread?.fits.test(key)).length;
  }

  isWanted(header: string): boolean {
    return this.spec.readsOthers === true || this.countNames([header]) > 0;
  }

  layoutOf(cells: unknown[]): Layout<Name> {
    const headers = cells.map((cell) => String(cell ?? '').trim());
    const keys = headers.map((header, at) => keyOf(header) || (at === 0 && !header ? '' : null));
    const positions: Layout<Name>['positions'] = {};
    let problem: string | null = null;
    for (const [name, accepted] of this.accepted) {
      const key = accepted.find((candidate) => keys.includes(candidate));
      if (key === undefined) continue;
      const position = keys.indexOf(key);
      positions[name] = position;
      if (keys.lastIndexOf(key) !== position) {
        problem = `two columns are called ${quoted(headers[position])}; rename one`;
      }
    }
    const { spread } = this.spec;
    const parts = this.partsAmong(keys, positions);
    if (spread && parts.length > 0) positions[spread.name] = parts[0];
    const lost = spread?.named?.[parts.indexOf(-1)];
    if (lost) problem = `there is no column ${quoted(lost)}, which ${this.spec.columnFlag} names`;
    return { headers, positions, parts, problem: this.missingFrom(positions, headers) ?? problem };
  }

  private partsAmong(keys: (string | null)[], positions: Layout<Name>['positions']): number[] {
    const { spread } = this.spec;
    if (spread?.named) return spread.named.map((header) => keys.indexOf(keyOf(header)));
    if (!spread || positions[spread.name] !== undefined) return [];
    return keys.flatMap((key, at) => (key && spread.fits.test(key) ? [at] : []));
  }

  private missingFrom(positions: Layout<Name>['positions'], headers: string[]): string | null {
    const { columns, required, columnFlag } = this.spec;
    const missing = required
      .map((choice): readonly Name[] => (typeof choice === 'string' ? [choice] : choice))
      .filter((choice) => choice.every((name) => positions[name] === undefined))
      .flatMap((choice) => choice.slice(0, 1));
    if (missing[0] === undefined) return null;
    const wanted = missing.map((name) => quoted(columns[name][0] ?? name)).join(' or ');
    const present = firstFew(headers.filter(Boolean).map(quoted), 12) || 'its fields';
    const fix = columnFlag ? `; say which it is with ${columnFlag} ${missing[0]}=HEADER` : '';
    return `there is no column ${wanted} among ${present}${fix}`;
  }
}

/** Applies a user's `NAME=HEADER` pairs. A header that is named must be there; `NAME=` ignores the column. */
export function withNamedColumns<Name extends string>(
  spec: ColumnSpec<Name>,
  pairs: readonly string[] = [],
): ColumnSpec<Name> {
  const names = Object.keys(spec.columns) as Name[];
  const columns = { ...spec.columns };
  const required = [...spec.required];
  const named: string[] = [];
  for (const pair of pairs) {
    const [, given, header] = /^([^=]*)=(.*)$/s.exec(pair) ?? [];
    const name = names.find((candidate) => keyOf(candidate) === keyOf(given));
    if (name === undefined || header === undefined) {
      throw new InputError(
        `${spec.columnFlag} ${pair} must be NAME=HEADER, with one of ${names.join(', ')}.`,
      );
    }
    for (const other of names) columns[other] = columns[other].filter((it) => keyOf(it) !== keyOf(header));
    columns[name] = header ? [header] : [];
    if (header) required.push(name);
    if (header && name === spec.spread?.name) named.push(header);
  }
  const spread = spec.spread && named.length > 0 && { spread: { ...spec.spread, named } };
  return { ...spec, columns, required, ...spread };
}
