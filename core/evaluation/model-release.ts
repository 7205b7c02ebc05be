import { type Aggregator, methodOf } from '../aggregator/aggregator.ts';
import type { Agent } from '../judgment/judgment.ts';
import { type Calls, type Finding, findingOf } from './estimate.ts';
import { agentsOfRows } from './scored-row.ts';
import type { ReleaseDates } from './settings.ts';
import type { LabelledRow } from './split.ts';
import type { Method } from './trial.ts';

/** A method on the test rows whose return its model could have read about, and on those that came later. */
export interface ModelReleaseResult {
  method: Method;
  released: string;
  before: Finding;
  after: Finding;
}

/**
 * An aggregator knows what its newest reader knows, so it has a date only when every voter does. The extras that
 * a measure or FinBERT gives begin with its name.
 */
export function panelReleaseDate(
  agents: readonly Agent[],
  dates: ReleaseDates,
  extras: string[] = [],
): string | null {
  const known = agents.flatMap((agent) => dates[agent] ?? []);
  if (known.length < agents.length) return null;
  for (const [reader, date] of Object.entries(dates))
    if (date && extras.some((name) => name.startsWith(`${reader}_`))) known.push(date);
  return known.sort().at(-1) ?? null;
}

export function predates(released: string, { returnDate }: LabelledRow): boolean {
  return returnDate <= released;
}

export function aroundReleases(
  test: LabelledRow[],
  calls: Partial<Record<Method, Calls>>,
  dates: ReleaseDates,
  chosen: Aggregator | null,
): ModelReleaseResult[] {
  const agents = agentsOfRows(test);
  const dated = [
    { method: chosen && methodOf(chosen), released: panelReleaseDate(agents, dates, chosen?.extras) },
    ...[...agents, 'finbert' as const].map((reader) => ({ method: reader, released: dates[reader] })),
  ];
  return dated.flatMap(({ method, released }) => {
    const said = method && calls[method];
    if (!method || !released || !said) return [];
    const cut = test.filter((row) => predates(released, row)).length;
    return {
      method,
      released,
      before: findingOf(test.slice(0, cut), said.slice(0, cut)),
      after: findingOf(test.slice(cut), said.slice(cut)),
    };
  });
}
