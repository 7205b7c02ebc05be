import { type Extras, FEATURES } from '../aggregator/aggregator.ts';
import { DEFAULT_SETTINGS, type Settings } from '../evaluation/settings.ts';
import { keyOf } from '../header-key.ts';
import type { Target } from '../market/target.ts';
import type { Roster } from '../panel/roster.ts';
import {
  type Column,
  type FullRow,
  INPUTS_COLUMN,
  judgmentColumns,
  leadingColumns,
  windowColumns,
} from './columns.ts';

const SUFFIX = '_input';

/**
 * Gives an input's column its name in the result files: its own, unless that is one of ours. No two get the same. The
 * names of windows and their controls are ours only where `rows` have them.
 */
export function ownNamer(roster: Roster, rows: FullRow[] = []): (header: string) => string {
  const agents = roster.map(({ agent }) => agent);
  const ours = [
    ...judgmentColumns('reaction', DEFAULT_SETTINGS, roster),
    ...windowColumns(rows),
    ...leadingColumns(
      roster,
      () => 'reaction',
      () => ({ aggregator: null, sample: null }),
    ),
  ].map(([name]) => name);
  const ofAggregator = ['baseline', ...agents, ...FEATURES.combined_aggregator.names(agents)];
  const taken = new Set([...ours, INPUTS_COLUMN, ...ofAggregator].map(keyOf));
  return (header) => {
    let stem = header;
    while (stem.endsWith(SUFFIX)) stem = stem.slice(0, -SUFFIX.length);
    // A file's agents are known by the first ending, and any input of an aggregator can have the second.
    return taken.has(keyOf(stem)) || /_(confidence_source|contribution)$/.test(stem)
      ? header + SUFFIX
      : header;
  };
}

type WithColumns = Pick<FullRow, 'columns'>;

function headersIn(rows: WithColumns[]): string[] {
  const headers = new Set<string>();
  for (const { columns } of rows) for (const header in columns) headers.add(header);
  return [...headers];
}

/** The input's own columns, unchanged and under their own headers. */
export function inputColumns<Row extends WithColumns>(rows: Row[]): Column<Row>[] {
  return headersIn(rows).map((header) => [
    header,
    ({ columns }) => (columns && Object.hasOwn(columns, header) && columns[header]) || null,
    'text',
  ]);
}

/** The same under their names in the result files. `permno` is among them, whatever the input called it. */
export function ownColumns(
  rows: (FullRow & { permno?: number | null })[],
  roster: Roster,
): Column<(typeof rows)[number]>[] {
  const nameOf = ownNamer(roster, rows);
  const own = inputColumns(rows).map(([header, ...rest]): Column<FullRow> => [nameOf(header), ...rest]);
  const lacksPermno = rows.some(({ permno }) => permno) && !own.some(([name]) => keyOf(name) === 'permno');
  return lacksPermno ? [['permno', ({ permno }) => permno?.toString() ?? null, 'text'], ...own] : own;
}

/** Those of judgments.csv. `extras` are each row's as the study's fit read them, if it has any. */
export function allJudgmentColumns(
  target: Target,
  settings: Settings | undefined,
  roster: Roster,
  rows: FullRow[],
  extras: (Extras | undefined)[] = [],
): Column<FullRow>[] {
  // An aggregator's extras are named as if there were no windows, since a fit outlasts a choice of them.
  const [inFit, inFile] = [ownNamer(roster), ownNamer(roster, rows)];
  const names = new Map(headersIn(rows).map((header) => [inFit(header), inFile(header)]));
  const read = [...new Set(extras.flatMap((each) => Object.keys(each ?? {})))];
  const inputs = extras[0] ? JSON.stringify(read.map((name) => names.get(name) ?? name)) : null;
  return [
    ...judgmentColumns(target, settings, roster),
    [INPUTS_COLUMN, () => inputs],
    ...windowColumns(rows),
    ...ownColumns(rows, roster),
  ];
}

export function renamedNotice(rows: FullRow[], roster: Roster): string | null {
  const nameOf = ownNamer(roster, rows);
  const renamed = headersIn(rows).filter((header) => nameOf(header) !== header);
  if (renamed.length === 0) return null;
  const changes = renamed.map((header) => `${header} as ${nameOf(header)}`).join(', ');
  return `Some of the input's columns have names that Tribunal uses, so the result files have ${changes}.`;
}
