import { InputError } from '../../../core/errors.ts';
import { type Drift, driftOf } from '../../../core/evaluation/drift.ts';
import { evaluate, type Study } from '../../../core/evaluation/evaluate.ts';
import type { Sample } from '../../../core/evaluation/split.ts';
import { planOf } from '../../../core/market/event-windows.ts';
import { rosterOf } from '../../../core/panel/roster.ts';
import { counted } from '../../../core/report/numbers.ts';
import { renamedNotices } from '../../../core/report/own-columns.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import { agentsOfKind } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { listAggregators } from '../../../db/results/aggregators.ts';
import { type Analysis, loadAnalysis, withStored } from '../../../db/results/analyses.ts';
import { giveServedExtras, type RunRow } from '../../../db/results/run-rows.ts';
import { storeVoteSamples } from '../../../db/results/vote-samples.ts';
import { findRun, type Run, setFit } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { loadTerms } from '../../../db/runs/terms.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';
import type { SubsampleSettings } from '../../runtime/settings/results.ts';
import { aggregatorOf, type Fitted, storeFit } from '../models/train.ts';
import { fillFromKeptPrices } from '../runs/kept-prices.ts';
import { hasNothingLeft, progressOf, whyIncomplete } from '../runs/status.ts';
import { annotateRows, differsFromStored, giveExtras, settingsFor } from './analysis.ts';
import { fillReturns, withReturnsOf } from './file-returns.ts';
import { type Gathering, gatherRows } from './gather-rows.ts';
import { spareMemory } from './spare-memory.ts';
import { measureWindows, windowFactsOf, windowsView } from './study-windows.ts';
import { chooseRunRows } from './subsample.ts';
import { writeResults } from './write-results.ts';

export interface RunResults extends Fitted {
  /** As `fitted`, but with the aggregator and the samples that the predictions show. */
  study: Study;
  /** The price files gave these rows other returns or another benchmark than the record has. */
  repriced: boolean;
  drift: Drift | undefined;
  /** What tells its windows from those that the run keeps. Null if they replace none. */
  otherWindows: string | null;
}

export interface Studying extends Gathering, Analysis, SubsampleSettings {
  prices?: PriceBook | undefined;
  /** Nothing is stored: the prices hold for these results alone, and so does the fit. */
  isView?: boolean;
  /** The command scored the run, so its fit is stored even if some work is left. */
  concludes?: boolean;
}

const NO_FINBERT = { finbertLabel: null, finbertTone: null, finbertParts: null };

const OTHER_PRICES =
  'These results use the given price files, which differ from the stored returns or benchmark. No run was changed: `tribunal refit NAME --prices FILE` replaces its returns.';

/**
 * Evaluates the rows of runs with one set-up. No model is called. One whole run, with its own target and returns,
 * gives its own results. Any other choice is a view with a fit of its own, which is not stored.
 */
export async function studyRuns(db: Database, runs: [Run, ...Run[]], how: Studying): Promise<RunResults> {
  const [first] = runs;
  const other = runs.find(({ setup }) => setup !== first.setup);
  if (other) {
    throw new InputError(
      `${first.name} and ${other.name} were scored with different prompts, models, budgets or versions of the text cleaner; name runs of one set-up.`,
    );
  }
  const { target, from, to, prices, isView } = how;
  const stored = await loadAnalysis(db, first.analysis);
  const analysis = withStored(stored, how);
  const plan = planOf(analysis, target);
  await fillFromKeptPrices(db, runs);
  const differs =
    prices !== undefined && !isView && !(await fillReturns(db, runs, prices, plan !== undefined));
  const repriced = prices !== undefined && (isView || differs);
  // Read before the rows, so that rows which come meanwhile leave the run to be fitted again.
  const run = await findRun(db, first.name);
  const isFinished = hasNothingLeft(await progressOf(db, run));

  const { scored, unscored, notices } = await gatherRows(db, runs, how);
  const gathered = repriced ? scored.map((row) => withReturnsOf(prices, row)) : scored;
  const restoreRationales = spareMemory(gathered);
  if (plan) await measureWindows(db, runs, gathered, plan, repriced ? prices : undefined);
  await annotateRows(db, run.setup, gathered, analysis);
  const { rows, describe } = chooseRunRows(gathered, how);
  const windows = plan && windowFactsOf(plan, rows);
  const facts = { ...(await factsOf(db, runs, rows, { ...how, ...analysis })), unscored, windows };
  const view = windowsView(stored, analysis, how);
  facts.notices.push(...view.notices);
  if (differs) facts.notices.push(OTHER_PRICES);
  const roster = rosterOf(facts.setup);
  facts.notices.push(...notices, ...renamedNotices(rows, roster));
  // The study's own copies: a served row may need a tone that the study must leave out.
  const fittedRows = rows.map((row) =>
    'missing' in facts.finbert && row.finbertLabel !== null ? { ...row, ...NO_FINBERT } : row,
  );
  await giveExtras(fittedRows, roster, analysis);
  const fitted = evaluate(fittedRows, settingsFor(facts.setup, analysis), agentsOfKind(facts.setup, 'voter'));
  Object.assign(fitted.evaluation, describe(fitted, fittedRows));
  const extras = fittedRows.map((row) => row.extras);
  const drift = plan && driftOf(fittedRows, fitted, roster, plan);
  restoreRationales();
  const results = {
    facts,
    rows: fittedRows,
    fitted,
    study: fitted,
    repriced,
    analysis,
    extras,
    drift,
    otherWindows: view.name,
  };

  const isOwn = target === run.target && !view.changesTarget && !from && !to && !repriced && !isView;
  if (runs.length === 1 && run.kind !== 'live' && isOwn) {
    const hasOtherInputs = differsFromStored(stored, analysis);
    const isDue = how.concludes || (run.fitRequests > 0 && isFinished && !hasOtherInputs);
    await (isDue ? adoptFit(db, run, results, isFinished) : showOwnFit(db, run, results, hasOtherInputs));
    if (!results.study.aggregator) await storeVoteSamples(db, run.id, fittedRows, results.study.samples);
  }
  const live = new Set(runs.flatMap(({ kind, name }) => (kind === 'live' ? name : [])));
  for (const row of fittedRows) if (!live.has(row.run)) row.served = undefined;
  // A row that an earlier fit predicts shows the extras of that fit.
  const isEarlier = (at: number): boolean => results.study !== fitted || fittedRows[at]?.served !== undefined;
  await giveServedExtras(
    db,
    rows.filter((_, at) => isEarlier(at)),
  );
  for (const [at, row] of fittedRows.entries())
    if (isEarlier(at) && row.sources) row.extras = rows[at]?.extras;
  facts.notices.push(...servedNotices(fittedRows));
  if (runs.some((each) => live.has(each.name) && each.target !== target))
    facts.notices.push(
      `The live rows that were served for another return are predicted anew here, for the ${target} return.`,
    );
  return results;
}

/** Stores the fit as the run's own. It is not promoted. */
async function adoptFit(db: Database, run: Run, results: RunResults, isFinished: boolean): Promise<void> {
  const version = await storeFit(db, [run], results);
  await setFit(db, run, version, isFinished);
  if (run.fit === null || run.fit === version) return;
  results.facts.notices.push(
    `The rows or returns of ${run.name} have changed, so it was fitted again: ${predictorName(version)} now makes its predictions, in place of aggregator ${run.fit}.`,
  );
}

/** Returns may have filled in since the run was fitted. Its predictions stand all the same. */
async function showOwnFit(
  db: Database,
  run: Run,
  results: RunResults,
  hasOtherInputs: boolean,
): Promise<void> {
  const own = (await listAggregators(db)).find(({ id }) => id === run.fit);
  const isUnfitted = !own && run.fitRequests > 0;
  if (isUnfitted || own?.key === aggregatorOf([run], results)?.key) return;
  const samples = results.rows.map(({ served }) => (served?.sample ?? 'later') as Sample);
  results.study = { ...results.fitted, aggregator: own?.model ?? null, samples };
  results.facts.notices.push(
    hasOtherInputs
      ? `The predictions of ${run.name} are still those of ${predictorName(run.fit)}, while the verdict and the tables measure a fit with the given word list or features.`
      : `${run.name} has gained rows or returns since it was fitted. Its predictions are still those of ${predictorName(run.fit)}, while the verdict and the tables measure a new fit. \`tribunal refit ${run.name}\` makes that one its own.`,
  );
}

function predictorName(version: number | null): string {
  return version === null ? 'the confidence vote' : `aggregator ${version}`;
}

function servedNotices(rows: RunRow[]): string[] {
  const versions = new Set(rows.flatMap(({ served, version }) => (served ? [version] : [])));
  if (![...versions].some(Boolean)) return [];
  return [
    `The live runs' predictions are those that were served, by ${[...versions].map(predictorName).join(' and ')}.`,
  ];
}

async function factsOf(
  db: Database,
  runs: [Run, ...Run[]],
  rows: RunRow[],
  how: Studying,
): Promise<Omit<RunFacts, 'unscored'>> {
  const [[first], specs] = [runs, new Specs()];
  const finbert = runs.every((run) => run.finbert === first.finbert) ? first.finbert : null;
  const setup = await specs.setup(db, first.setup);
  return {
    setup,
    terms: await loadTerms(db, setup, first.createdAt),
    target: how.target,
    finbert: finbert
      ? { model: await specs.finbert(db, finbert) }
      : { missing: first.whyNoFinbert ?? 'these runs were not scored with the same one.' },
    hasPrices:
      how.prices !== undefined || runs.some((run) => run.pricing) || rows.some((row) => row.return !== null),
    benchmark: [...new Set(rows.flatMap((row) => row.benchmark ?? []))].join(', ') || null,
    dictionary: how.dictionary?.name ?? null,
    period: { from: how.from, to: how.to },
    incomplete: how.blocked ?? (await firstShortfall(db, runs)),
    notices: [...runNotices(runs), ...priceNotices(how.prices)],
  };
}

/** The end of a run: its results are written, and its aggregator is stored but not promoted. */
export async function concludeRun(
  db: Database,
  run: Run,
  how: Studying & { out: string },
): Promise<RunResults> {
  const results = await studyRuns(db, [run], { ...how, concludes: true });
  await writeResults(how.out, results);
  return results;
}

async function firstShortfall(db: Database, runs: Run[]): Promise<string | null> {
  for (const run of runs) {
    const reason = whyIncomplete(await progressOf(db, run));
    if (reason) return runs.length > 1 ? `in ${run.name}, ${reason}` : reason;
  }
  return null;
}

/** A notice that holds for only some of the runs, such as a pilot's, names its run. */
function runNotices(runs: Run[]): string[] {
  const isShared = (notice: string): boolean => runs.every((run) => run.notices.includes(notice));
  return [
    ...new Set(
      runs.flatMap(({ name, notices }) => notices.map((it) => (isShared(it) ? it : `${name}: ${it}`))),
    ),
  ];
}

export function priceNotices(prices: PriceBook | undefined): string[] {
  const [first] = prices?.problems ?? [];
  if (!prices || !first) return prices?.notices ?? [];
  const problems = `The price files have ${counted(prices.problems.length, 'problem')}, such as at ${first.origin}: ${first.problem}.`;
  return [...prices.notices, problems];
}
