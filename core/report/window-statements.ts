import { entriesOf, recordOf } from '../collections.ts';
import { type Drift, FITTED_SCORE, type ScoreDrift } from '../evaluation/drift.ts';
import type { RowWindows } from '../market/abnormal-returns.ts';
import { CONTROLS, type WindowPlan, windowColumnNames, windowName } from '../market/event-windows.ts';
import { UNLABELLED_REASONS } from '../market/target.ts';
import { count, counted, range, signedPercent } from './numbers.ts';
import type { WindowFacts } from './run-facts.ts';
import type { Table } from './tables.ts';

/** Takes the rows one at a time, so that `inspect` need not hold them. */
export class WindowTally {
  readonly facts: WindowFacts;
  private readonly places: [name: string, value: number, window: number | undefined][];

  constructor(plan: WindowPlan) {
    const { abnormal, factors } = plan;
    const [all, windows] = [windowColumnNames(plan), plan.windows.map<string>(windowName)];
    const names = [...windows, ...CONTROLS];
    this.places = names.map((name, at) => [name, all.indexOf(name), at < windows.length ? at : undefined]);
    this.facts = {
      abnormal,
      factors: factors
        ? {
            names: Object.keys(factors.returns),
            files: factors.files,
            hash: factors.hash,
            through: factors.dates.at(-1) ?? null,
          }
        : null,
      columns: recordOf(names, () => ({ known: 0, missing: 0 })),
    };
  }

  add({ values, reasons }: RowWindows): void {
    for (const [name, value, window] of this.places) {
      const column = this.facts.columns[name] as WindowFacts['columns'][string];
      column[Number.isNaN(values[value]) ? 'missing' : 'known']++;
      const reason = window === undefined ? null : reasons?.[window];
      if (reason) column.reasons = { ...column.reasons, [reason]: (column.reasons?.[reason] ?? 0) + 1 };
    }
  }
}

export function modelStatement({ abnormal, factors }: WindowFacts): string {
  if (abnormal === 'benchmark') return "An abnormal return is the day's return less the benchmark's.";
  if (!factors)
    return 'Abnormal returns are from a market model on the benchmark, fitted on days -250 to -11.';
  const files = factors.files.map(
    ({ name, vintage, written_in }) => `${name}, ${vintage ? `of ${vintage}, ` : ''}in ${written_in}`,
  );
  return `Abnormal returns are from the factors ${factors.names.join(', ')}, fitted on days -250 to -11 (${files.join('; ')}; through ${factors.through}).`;
}

export function windowsStatement(facts: WindowFacts): { text: string; details: string[] } {
  const details = entriesOf(facts.columns).map(([name, { known, missing, reasons = {} }]) => {
    const causes = entriesOf(UNLABELLED_REASONS).flatMap(([reason, meaning]) =>
      reasons[reason] ? `${count(reasons[reason])}: ${meaning}` : [],
    );
    const needed = name === 'beta' ? "its own and the benchmark's return" : 'a return';
    const why = causes.join('; ') || `it takes 120 days with ${needed} in the year before`;
    return `${name}: ${counted(known, 'row')} with it${missing > 0 ? `, ${count(missing)} without (${why})` : ''}`;
  });
  return { text: modelStatement(facts), details };
}

/** The short form of `windowsStatement`. Null if no row lacks anything. */
export function gapsStatement({ columns }: WindowFacts): { text: string } | null {
  const gaps = entriesOf(columns).flatMap(([name, { missing }]) =>
    missing > 0 ? `${name} (${count(missing)})` : [],
  );
  return gaps.length > 0 ? { text: `Some rows lack a figure: ${gaps.join(', ')}.` } : null;
}

export function scoreName({ score, rows, n }: ScoreDrift): string {
  return `${score === FITTED_SCORE ? "The aggregator's probability" : score}, on ${counted(n, rows === 'test' ? 'test row' : 'row')}`;
}

/** Null without a curve. */
export function driftTable({ scores }: Drift): Table | null {
  if (scores.length === 0) return null;
  const rows = scores.flatMap((score) =>
    entriesOf(score.top_less_bottom.windows).map(([window, { mean, interval }]) => [
      score.score === FITTED_SCORE ? 'probability (test rows)' : score.score,
      window,
      count(score.n),
      ...[score.fifths[0], score.fifths.at(-1)].map((fifth) =>
        signedPercent(fifth?.windows[window]?.mean ?? 0),
      ),
      signedPercent(mean),
      range(interval, signedPercent),
    ]),
  );
  return {
    title: 'Mean abnormal return in the bottom and the top fifth of each score',
    head: ['Score', 'Window', 'Rows', 'Bottom', 'Top', 'Top less bottom', '95% interval'],
    rows,
    notes: ['The fifths are cut on all the rows shown, which nobody could have done at the time.'],
  };
}
