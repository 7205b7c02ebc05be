import { basename, join } from 'node:path';
import { compact } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { hashOf } from '../../../core/hash.ts';
import type { Target } from '../../../core/market/target.ts';
import { sameTicker } from '../../../core/market/ticker.ts';
import { afterTheRun } from '../../../core/report/verdict-statements.ts';
import type { Database } from '../../../db/database.ts';
import { benchmarksOf } from '../../../db/runs/members.ts';
import { findRun, listRuns, type Run, requestFit } from '../../../db/runs/runs.ts';
import { DEFAULT_BENCHMARK, type PriceSettings } from '../../../workers/price-files/price-settings.ts';
import { type PriceBook, readPrices } from '../../../workers/price-files/read-prices.ts';
import type { ControlsSettings, SubsampleSettings } from '../../runtime/settings/results.ts';
import { promote } from '../models/promotion.ts';
import { onAllRows, storeFit } from '../models/train.ts';
import { type AnalysisOptions, readAnalysis } from './analysis.ts';
import { replaceReturns } from './file-returns.ts';
import { readControls } from './read-controls.ts';
import { keepControls } from './run-controls.ts';
import { fitStudy, type RunResults } from './study.ts';
import { readStudyInput, type StudyInput } from './study-input.ts';

/** Which stored rows are studied, and against which returns. */
export interface Selection extends PriceSettings, AnalysisOptions, SubsampleSettings, ControlsSettings {
  from?: string | undefined;
  to?: string | undefined;
  live?: boolean | undefined;
  target?: Target | undefined;
}

/** With no name, the latest backfill or run. `live` adds the live runs of that set-up, or of the latest live one. */
export async function selectRuns(db: Database, names: string[], live = false): Promise<[Run, ...Run[]]> {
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

/** The chosen rows, and the folder for their results. */
export async function readSelection(
  db: Database,
  names: string[],
  flags: Selection,
  defaultTarget?: Target,
): Promise<StudyInput & { folder: string }> {
  const runs = await selectRuns(db, names, flags.live);
  const { from, to, where, by, target = defaultTarget ?? runs[0].target } = flags;
  const controls = await readControls(flags);
  const prices = await pricesFor(db, runs, flags);
  const analysis = await readAnalysis(flags);
  const choices = afterthoughts(runs[0], flags);
  const isView = choices.length > 0 || by !== undefined || controls !== undefined;
  const how = { target, prices, from, to, where, by, controls, isView, ...analysis };
  const input = await readStudyInput(db, runs, how);
  if (choices.length > 0) input.facts.notices.push(afterTheRun(choices.join('; ')));
  return { ...input, folder: folderFor(names, flags, input) };
}

export async function studySelection(
  db: Database,
  names: string[],
  flags: Selection,
  defaultTarget?: Target,
): Promise<RunResults & { folder: string }> {
  const input = await readSelection(db, names, flags, defaultTarget);
  return { ...(await fitStudy(db, input)), folder: input.folder };
}

export function requireRows(rows: unknown[]): void {
  if (rows.length === 0)
    throw new InputError('these runs and dates have no scored disclosure; see `tribunal status`.');
}

/** Fits the run's aggregator again, after price files, if there are any, have replaced its returns. Given controls become its own. */
export async function refitRun(
  db: Database,
  name: string,
  flags: PriceSettings & ControlsSettings,
): ReturnType<typeof studySelection> {
  const run = await findRun(db, name);
  if (run.kind === 'live' && !flags.prices)
    throw new InputError(
      `${name} is a live run, whose predictions stand; give --prices to replace its returns.`,
    );
  const prices = await pricesFor(db, [run], flags);
  const controls = await readControls(flags);
  if (controls && run.kind === 'live')
    throw new InputError(`${name} is a live run, whose columns stand; give --controls to report or export.`);
  if (controls) await keepControls(db, run, controls);
  await (prices ? replaceReturns(db, run, prices) : requestFit(db, run.id));
  return studySelection(db, [name], {});
}

/** The benchmark is the runs' own, unless another is named. Only its returns are stored, and no prices. */
async function pricesFor(db: Database, runs: Run[], flags: PriceSettings): Promise<PriceBook | undefined> {
  const stored = await benchmarksOf(
    db,
    runs.map(({ id }) => id),
  );
  const [own = runs[0]?.pricing?.benchmark, ...others] = stored;
  const { benchmark } = flags;
  if (flags.prices)
    return readPrices({ ...flags, benchmark: benchmark ?? (own === DEFAULT_BENCHMARK ? undefined : own) });
  if (benchmark === undefined || (own && [own, ...others].every((each) => sameTicker(each, benchmark))))
    return;
  throw new InputError(
    `the stored returns have ${own ? `the benchmark ${[own, ...others].join(', ')}` : 'no benchmark'}; to measure them against ${benchmark}, give its prices with --prices.`,
  );
}

/** Another choice of rows, target or prices has a folder of its own, so that it never replaces a run's own results. */
function folderFor(
  names: string[],
  { live, from, to, target, benchmark, where, by, controls }: Selection,
  { runs: [first], repriced, otherWindows }: StudyInput,
): string {
  const runs = [...new Set([first.name, ...names])].join('+').slice(0, 160);
  const choices = [
    live && 'live',
    from && `from-${from}`,
    to && `to-${to}`,
    target !== first.target && target,
    otherWindows,
    controls && `controls-${inFolderName(basename(controls))}`,
    where && `where-${inFolderName(where.join(' '))}`,
    by && `by-${inFolderName(by)}`,
    repriced && `prices${benchmark ? `-${benchmark.replace(/\W/g, '')}` : ''}`,
  ];
  return join('results', [runs, ...choices.filter(Boolean)].join('+'));
}

/** What a folder's name cannot hold is told apart by a hash, so that `size>1` and `size<1` have one each. */
function inFolderName(text: string): string {
  const safe = text.replace(/[^\w.=-]+/g, '_').slice(0, 30);
  return safe === text ? text : `${safe}-${hashOf(text).slice(0, 6)}`;
}

function afterthoughts(run: Run, { from, to, where, target = run.target }: Selection): string[] {
  return compact([
    from && `rows released from ${from}`,
    to && `rows released up to ${to}`,
    where && `rows where ${where.join(' and ')}`,
    target !== run.target && `the ${target} return in place of the run's ${run.target}`,
  ]);
}

/** The version is null if the rows were too few to fit one. */
export type Trained = { results: RunResults; version: number | null; promoted: boolean; warnings: string[] };

/** An aggregator that was fitted to incomplete rows is stored, but never promoted. */
export async function trainSelection(
  db: Database,
  names: string[],
  options: Selection & { promote?: boolean; allRows?: boolean },
): Promise<Trained> {
  const results = await studySelection(db, names, options, 'tradable');
  const version = await storeFit(db, results.runs, options.allRows ? onAllRows(results) : results);
  const promoted = version !== null && options.promote === true && !results.facts.incomplete;
  const warnings = promoted ? (await promote(db, version)).warnings : [];
  return { results, version, promoted, warnings };
}
