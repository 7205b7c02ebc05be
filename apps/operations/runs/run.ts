import { join } from 'node:path';
import type { z } from 'zod';
import { InputError } from '../../../core/errors.ts';
import { checkFeatures } from '../../../core/evaluation/extras.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import type { Controls } from '../../../core/report/controls.ts';
import { listLiveWorkers } from '../../../db/queue/workers.ts';
import type { Analysis } from '../../../db/results/analyses.ts';
import type { Joinable } from '../../../db/runs/controls.ts';
import type { ProviderName } from '../../../workers/clients/prices/names.ts';
import { parsePricesOnce } from '../../../workers/price-files/price-cache.ts';
import type { WindowSettings } from '../../../workers/price-files/price-settings.ts';
import {
  type PriceBook,
  readPrices,
  unusedBenchmarkNotice,
} from '../../../workers/price-files/read-prices.ts';
import type { Session } from '../../runtime/connections.ts';
import { packageFile } from '../../runtime/package-file.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import { cacheFolder } from '../../runtime/settings/models.ts';
import type { ControlsSettings, EvaluationSettings } from '../../runtime/settings/results.ts';
import type { OutSettings, RateSettings, WaitSettings } from '../../runtime/settings/runs.ts';
import type { StoreSettings } from '../../runtime/settings/services.ts';
import { namesFirms } from '../../runtime/settings/sources.ts';
import { checkTokenPrices } from '../../runtime/settings/spending.ts';
import { hasResidentWorker } from '../../worker/roles.ts';
import { openPriceProvider } from '../../worker/sources.ts';
import { type Prompts, readPrompts } from '../models/freeze-setup.ts';
import { readAnalysis } from '../results/analysis.ts';
import { fillReturns } from '../results/file-returns.ts';
import { readControls } from '../results/read-controls.ts';
import { giveControls, keepControls } from '../results/run-controls.ts';
import { concludeRun, type RunResults } from '../results/study.ts';
import { makeOutFolder } from '../results/write-results.ts';
import { requireBatchApi } from './batches.ts';
import { todayInNewYork } from './edgar-rows.ts';
import { type FileRows, openFiles } from './file-rows.ts';
import { pilotOf, requestOf, YAHOO_TERMS } from './request.ts';
import { type ScoreOptions, score, submit } from './score.ts';
import { type RunStatus, statusOf } from './status.ts';

const TOLD_PROBLEMS = 20;
const RESULTS_FOLDER = 'results';

/** Without `out`, the results go to a folder with the run's name. */
export type RunOptions = ScoreOptions &
  EvaluationSettings &
  WindowSettings &
  ControlsSettings &
  RateSettings &
  StoreSettings &
  z.infer<typeof OutSettings> &
  z.infer<typeof WaitSettings>;

/** The user's files, read and checked. Without `files`, the rows come from EDGAR. */
export interface Plan {
  files: FileRows | undefined;
  prompts: Prompts;
  prices: PriceBook | undefined;
  analysis: Analysis;
  controls?: Controls | undefined;
}

export type Finished = { name: string; out: string; results: RunResults };
export type Submitted = { status: RunStatus; gaps: string[] };

/** All that can be checked quickly, before the record is opened or a model is downloaded. */
export async function planRun(paths: string[], options: RunOptions): Promise<Plan> {
  checkRequest(paths, options);
  const skip = [...(options.prices ?? []), options.out ?? RESULTS_FOLDER, options.dataDir];
  if (options.controls) skip.push(options.controls);
  skip.push(...(options.factors ?? []));
  const files = paths.length > 0 ? await openFiles(paths, skip, options, pilotOf(options)) : undefined;
  const controls = await readControls(options);
  await checkFeatures(options.feature ?? [], await columnsIn(files, controls), options.decimal);
  const prompts = await readPrompts(options);
  checkTokenPrices(agentsIn(prompts), options);
  const cache = { file: join(cacheFolder(options), 'prices'), program: packageFile('dist') };
  return {
    files,
    controls,
    prompts,
    prices: options.prices && (await readPrices(options, (settings) => parsePricesOnce(settings, cache))),
    analysis: await readAnalysis(options),
  };
}

/** Filings that are yet to be downloaded will have no columns but the controls. */
async function columnsIn(
  files: FileRows | undefined,
  controls: Controls | undefined,
): Promise<Parameters<typeof checkFeatures>[1]> {
  if (!files) return controls?.rows.map(({ origin, cells }) => ({ origin, columns: cells })) ?? [];
  if (!controls) return joinableIn(files);
  const rows: Joinable[] = [];
  for await (const row of joinableIn(files)) rows.push(structuredClone(row));
  giveControls(controls, rows);
  return rows;
}

async function* joinableIn(files: FileRows): AsyncGenerator<Joinable> {
  for await (const row of files.read(UNREPORTED)) {
    if (!('disclosure' in row)) continue;
    const { id, ticker, cik, permno, releasedAt, columns } = row.disclosure;
    yield { origin: row.origin, id, ticker, cik, permno, releasedAt, columns };
  }
}

function checkRequest(paths: string[], options: RunOptions): void {
  const { from, to = todayInNewYork() } = options;
  if (paths.length > 0) {
    if (from || options.to || namesFirms(options))
      throw new InputError('firms and dates choose filings on EDGAR; give either those or files.');
  } else if (!namesFirms(options)) {
    throw new InputError(
      'nothing to score; give files, or --tickers, --ciks, --universe or --all-filers with --from.',
    );
  } else if (!from) throw new InputError('give the first filing date, as in --from 2018-01-01.');
  else if (from > to) throw new InputError(`--from ${from} is after ${to}; give an earlier date.`);
}

/**
 * The main job: import, score, label, train, evaluate and write. A run's work stops when its caller does.
 * A backfill is left to the workers where there are any, and otherwise goes as a run does.
 */
export async function carryOut(
  session: Session,
  { files, prompts, prices, analysis, controls }: Plan,
  options: RunOptions,
): Promise<Finished | Submitted> {
  const { pipeline, progress } = session;
  const { db } = pipeline;
  if (options.batch) await requireBatchApi(agentsIn(prompts), options, session.lifetime.signal);
  const hasWorkers = Boolean(options.databaseUrl) || (await hasResidentWorker(db));
  const attended = options.kind === 'run' || (options.workers && !hasWorkers);
  // Prices and controls stay on this host, so filings that are yet to be downloaded must be waited for.
  const waits = Boolean(attended || options.wait || ((prices || controls) && !files));
  const request = await requestOf(session, files, { ...options, analysis });
  const { target, pricing } = request;
  if (waits) await makeOutFolder(options.out ?? RESULTS_FOLDER);

  for (const { origin, problem } of prices?.problems.slice(0, TOLD_PROBLEMS) ?? [])
    progress.say(`${origin}: ${problem}`);
  if (prices && prices.problems.length > TOLD_PROBLEMS)
    progress.say(`These are the first ${TOLD_PROBLEMS} problems of the prices.`);
  if (options.benchmark && !prices && !pricing) progress.say(unusedBenchmarkNotice(options.benchmark));
  if (pricing?.provider === 'yahoo') progress.say(YAHOO_TERMS);
  // Refuses the provider's settings before the long work starts.
  if (pricing && attended && options.workers)
    openPriceProvider(db, pricing.provider as ProviderName, options);

  const { run, blocked } = attended
    ? await score(session, options, prompts, request)
    : await submit(session, options, prompts, request, waits);
  if (controls) await keepControls(db, run, controls);
  if (!waits) {
    if (prices && !(await fillReturns(db, [run], prices, analysis.windows !== undefined)))
      progress.say(
        `${run.name} keeps its stored returns, which differ from these prices; \`tribunal refit\` replaces them.`,
      );
    return { status: await statusOf(db, run, await listLiveWorkers(db)), gaps: run.gaps };
  }
  const out = options.out ?? join(RESULTS_FOLDER, run.name);
  const results = await concludeRun(db, run, { ...analysis, target, prices, blocked, out });
  return { name: run.name, out, results };
}
