import { join } from 'node:path';
import { InputError } from '../../../core/errors.ts';
import type { Target } from '../../../core/market/target.ts';
import type { Database } from '../../../db/database.ts';
import { findRun, listRuns, type Run } from '../../../db/runs/runs.ts';
import type { PriceFlags } from '../../../workers/prices/price-flags.ts';
import { readPrices } from '../../../workers/prices/read-prices.ts';
import { type AnalysisOptions, readAnalysis, withStoredAnalysis } from './analysis.ts';
import { type RunResults, studyRuns } from './study.ts';

/** Which stored rows are studied, and against which returns. */
export interface Selection extends PriceFlags, AnalysisOptions {
  from?: string | undefined;
  to?: string | undefined;
  live?: boolean | undefined;
  target?: Target | undefined;
}

/** With no name, the latest backfill or run. `live` adds the live runs of that set-up, or of the latest live one. */
async function selectRuns(db: Database, names: string[], live = false): Promise<[Run, ...Run[]]> {
  const all = await listRuns(db, null);
  const named = await Promise.all([...new Set(names)].map((name) => findRun(db, name)));
  const [first = all.find((run) => (run.kind === 'live') === live), ...rest] = named;
  if (!first)
    throw new InputError(
      `the record has no ${live ? 'live run' : 'backfill or run'} yet; see \`tribunal backfill --help\`.`,
    );
  const added = all.filter(
    (run) =>
      live &&
      run.kind === 'live' &&
      run.setup === first.setup &&
      ![first, ...rest].some(({ id }) => id === run.id),
  );
  return [first, ...rest, ...added.reverse()];
}

export async function studySelection(
  db: Database,
  names: string[],
  flags: Selection,
  defaultTarget?: Target,
): Promise<RunResults & { runs: [Run, ...Run[]]; folder: string }> {
  const runs = await selectRuns(db, names, flags.live);
  const prices = flags.prices && (await readPrices(flags));
  const target = flags.target ?? defaultTarget ?? runs[0].target;
  const analysis = await withStoredAnalysis(db, runs[0].analysis, await readAnalysis(flags));
  const results = await studyRuns(db, runs, { target, prices, from: flags.from, to: flags.to, ...analysis });
  results.facts.notices.push(...afterthoughts(runs[0], flags));
  return { runs, folder: folderFor(runs[0], names, flags), ...results };
}

/** Another choice of rows or target has a folder of its own, so that it never replaces a run's own results. */
function folderFor(first: Run, names: string[], { live, from, to, target }: Selection): string {
  const runs = [...new Set([first.name, ...names])].join('+').slice(0, 160);
  const choices = [
    live && 'live',
    from && `from-${from}`,
    to && `to-${to}`,
    target !== first.target && target,
  ];
  return join('results', [runs, ...choices.filter(Boolean)].join('+'));
}

function afterthoughts(run: Run, { from, to, target = run.target }: Selection): string[] {
  const choices = [
    ...(from ? [`rows released from ${from}`] : []),
    ...(to ? [`rows released up to ${to}`] : []),
    ...(target === run.target ? [] : [`the ${target} return in place of the run's ${run.target}`]),
  ];
  if (choices.length === 0) return [];
  return [
    `Chosen after the run: ${choices.join('; ')}. If the results played a part in that, the verdict is exploratory too.`,
  ];
}
