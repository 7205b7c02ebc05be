import { FEATURES } from '../aggregator/aggregator.ts';
import { DEFAULT_SETTINGS } from '../evaluation/settings.ts';
import { keyOf } from '../header-key.ts';
import type { Roster } from '../panel/roster.ts';
import { type Column, type FullRow, INPUTS_COLUMN, judgmentColumns, windowColumns } from './columns.ts';

const SUFFIX = '_input';

/**
 * Gives an input's column its name in judgments.csv: its own, unless that is one of ours. No two get the same. The
 * names of windows and controls are ours only where `rows` have them.
 */
export function ownNamer(roster: Roster, rows: FullRow[] = []): (header: string) => string {
  const agents = roster.map(({ agent }) => agent);
  const ours = [...judgmentColumns('reaction', DEFAULT_SETTINGS, roster), ...windowColumns(rows)].map(
    ([name]) => name,
  );
  const ofAggregator = ['baseline', ...agents, ...FEATURES.combined_aggregator.names(agents)];
  const taken = new Set([...ours, INPUTS_COLUMN, ...ofAggregator].map(keyOf));
  return (header) => {
    let stem = header;
    while (stem.endsWith(SUFFIX)) stem = stem.slice(0, -SUFFIX.length);
    // A file's agents are known by this ending.
    return taken.has(keyOf(stem)) || stem.endsWith('_confidence_source') ? header + SUFFIX : header;
  };
}

function headersIn(rows: FullRow[]): string[] {
  const headers = new Set<string>();
  for (const { columns } of rows) for (const header in columns) headers.add(header);
  return [...headers];
}

/** The input's own columns, unchanged. */
export function ownColumns(rows: FullRow[], roster: Roster): Column<FullRow>[] {
  const nameOf = ownNamer(roster, rows);
  return headersIn(rows).map((header) => [
    nameOf(header),
    ({ columns }) => (columns && Object.hasOwn(columns, header) && columns[header]) || null,
    'text',
  ]);
}

/** An aggregator's extras are named as if there were no windows, since a fit outlasts a choice of them. */
export function extrasColumnNames(extras: string[], rows: FullRow[], roster: Roster): string[] {
  const [inFit, inFile] = [ownNamer(roster), ownNamer(roster, rows)];
  const names = new Map(headersIn(rows).map((header) => [inFit(header), inFile(header)]));
  return extras.map((name) => names.get(name) ?? name);
}

export function renamedNotices(rows: FullRow[], roster: Roster): string[] {
  const nameOf = ownNamer(roster, rows);
  const renamed = headersIn(rows).filter((header) => nameOf(header) !== header);
  if (renamed.length === 0) return [];
  const changes = renamed.map((header) => `${header} as ${nameOf(header)}`).join(', ');
  return [`Some of the input's columns have names that Tribunal uses, so judgments.csv has ${changes}.`];
}
