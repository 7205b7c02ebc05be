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

/** An aggregator knows what its newest agent knows, so it has a date only when every agent does. */
export function panelReleaseDate(agents: readonly Agent[], dates: ReleaseDates): string | null {
  const known = agents.flatMap((agent) => dates[agent] ?? []);
  return known.length < agents.length ? null : (known.sort().at(-1) as string);
}

export function predates(released: string, { returnDate }: LabelledRow): boolean {
  return returnDate <= released;
}

export function aroundReleases(
  test: LabelledRow[],
  calls: Partial<Record<Method, Calls>>,
  dates: ReleaseDates,
  chosen: Method | null,
): ModelReleaseResult[] {
  const agents = agentsOfRows(test);
  const dated = [
    { method: chosen, released: panelReleaseDate(agents, dates) },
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
