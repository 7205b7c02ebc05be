import { AGENTS } from '../judgment/judgment.ts';
import { type Calls, type Finding, findingOf } from './estimate.ts';
import type { Method } from './evaluation.ts';
import { READERS, type ReleaseDates } from './settings.ts';
import type { LabelledRow } from './split.ts';

/** A method on the test rows whose return its model could have read about, and on those that came later. */
export interface ReleaseResult {
  method: Method;
  released: string;
  before: Finding;
  after: Finding;
}

/** An aggregator knows what its newest agent knows, so it has a date only when all three do. */
export function panelRelease(dates: ReleaseDates): string | null {
  const known = AGENTS.flatMap((agent) => dates[agent] ?? []);
  return known.length < AGENTS.length ? null : (known.sort().at(-1) as string);
}

export function predates(released: string, { returnDate }: LabelledRow): boolean {
  return returnDate <= released;
}

export function aroundReleases(
  test: LabelledRow[],
  calls: Partial<Record<Method, Calls>>,
  dates: ReleaseDates,
  chosen: Method | null,
): ReleaseResult[] {
  const dated = [
    { method: chosen, released: panelRelease(dates) },
    ...READERS.map((reader) => ({ method: reader, released: dates[reader] })),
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
