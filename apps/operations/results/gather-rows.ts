import type { Target } from '../../../core/market/target.ts';
import { endOfDay, instantAt, NEW_YORK } from '../../../core/market/time.ts';
import type { Controls } from '../../../core/report/controls.ts';
import type { UnscoredRow } from '../../../core/report/run-facts.ts';
import type { RunState } from '../../../core/run.ts';
import type { Database } from '../../../db/database.ts';
import { type RunRow, returnFields, runRowPages, type UnjudgedRow } from '../../../db/results/run-rows.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import { controlRows } from './run-controls.ts';

export interface Gathering {
  target: Target;
  /** Release dates in New York, both included. */
  from?: string | undefined;
  to?: string | undefined;
  /** Why the waiting rows wait. */
  blocked?: string | null;
  /** In place of those that the runs keep. */
  controls?: Controls | undefined;
}

/** Sorts the runs' rows into scored or not, with the reason. A filing that is in two runs is scored in the first. */
export async function gatherRows(
  db: Database,
  runs: Run[],
  gathering: Gathering,
): Promise<{ scored: RunRow[]; unscored: UnscoredRow[]; notices: string[] }> {
  const { target, blocked } = gathering;
  const [scored, unscored]: [RunRow[], UnscoredRow[]] = [[], []];
  const holders = new Map<string, Run>();
  const current: Run[] = [];
  for (const run of runs) {
    const { state, controls } = await findRun(db, run.name);
    current.push({ ...run, controls });
    for await (const page of runRowPages(db, run)) {
      for (const row of page.filter(withinDates(gathering))) {
        const place = { id: row.id, origin: row.origin };
        if (!('judgments' in row)) {
          unscored.push({ ...place, ...whyUnscored(row, state, blocked) });
          continue;
        }
        const identity = row.accession ?? `${row.disclosure} ${row.ticker}`;
        const holder = holders.get(identity) ?? run;
        if (runs.length > 1) holders.set(identity, holder);
        if (holder !== run)
          unscored.push({ ...place, state: 'excluded', problem: `is also in ${holder.name}` });
        else if (target === row.target) scored.push(row);
        else scored.push(Object.assign(row, returnFields(row.outcomes, target), { served: undefined }));
      }
    }
  }
  return { scored, unscored, notices: controlRows(current, scored, gathering.controls) };
}

/** A row without a time, such as one that could not be read, belongs to every period. */
function withinDates({ from, to }: Gathering): (row: RunRow | UnjudgedRow) => boolean {
  const start = from ? instantAt(from, '00:00:00', NEW_YORK) : Number.NEGATIVE_INFINITY;
  const end = to ? endOfDay(to) + 1000 : Number.POSITIVE_INFINITY;
  return ({ releasedAt }) => releasedAt === null || (start <= releasedAt && releasedAt < end);
}

function whyUnscored(
  row: UnjudgedRow,
  runState: RunState,
  blocked: string | null | undefined,
): Pick<UnscoredRow, 'state' | 'problem'> {
  if (row.excludedReason !== null) return { state: 'excluded', problem: row.excludedReason };
  if (row.empty) {
    const onlyPdf = row.flags.includes('pdf_only_exhibit');
    return {
      state: 'excluded',
      problem: onlyPdf ? 'its only text is in a PDF or an image' : 'it has no text after cleaning',
    };
  }
  const { stage, state, error } = row.task ?? { stage: 'preprocess', state: 'ready', error: null };
  if (state !== 'failed' && runState === 'cancelled')
    return { state: 'cancelled', problem: 'its run was cancelled' };
  return {
    state: state === 'failed' ? 'failed' : 'waiting',
    problem: error ? `${stage}: ${error}` : (blocked ?? `${stage} has not run`),
  };
}
