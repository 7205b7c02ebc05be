import { compact } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { dictionaryTones } from '../../../core/evaluation/dictionary.ts';
import { checkFeatures, extrasReader } from '../../../core/evaluation/extras.ts';
import type { LivePrediction } from '../../../core/evaluation/scored-row.ts';
import type { Settings } from '../../../core/evaluation/settings.ts';
import { firstPredictions } from '../../../core/evaluation/targets.ts';
import { planOf, type WindowPlan } from '../../../core/market/event-windows.ts';
import { type Roster, rosterOf } from '../../../core/panel/roster.ts';
import { renamedNotice } from '../../../core/report/own-columns.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import type { Database } from '../../../db/database.ts';
import { type Analysis, loadAnalysis, withStored } from '../../../db/results/analyses.ts';
import { withEvidence } from '../../../db/results/evidence.ts';
import { loadLivePredictions } from '../../../db/results/live-record.ts';
import type { RunRow } from '../../../db/results/run-rows.ts';
import { findRun, type Run } from '../../../db/runs/runs.ts';
import type { PriceBook } from '../../../workers/price-files/read-prices.ts';
import type { SubsampleSettings } from '../../runtime/settings/results.ts';
import { fillFromKeptPrices } from '../runs/kept-prices.ts';
import { hasNothingLeft, progressOf } from '../runs/status.ts';
import { differsFromStored, settingsFor } from './analysis.ts';
import { fillReturns, reprice } from './file-returns.ts';
import { type Gathering, gatherRows } from './gather-rows.ts';
import { spareMemory } from './spare-memory.ts';
import { factsOf } from './study-facts.ts';
import { measureWindows, windowFactsOf, windowsView } from './study-windows.ts';
import { type Chosen, chooseRunRows } from './subsample.ts';

export interface Studying extends Gathering, Analysis, SubsampleSettings {
  prices?: PriceBook | undefined;
  /** Nothing is stored: the prices hold for these results alone, and so does the fit. */
  isView?: boolean;
}

const NO_FINBERT = { finbertLabel: null, finbertTone: null, finbertParts: null };

const OTHER_PRICES =
  'These results use the given price files, which differ from the stored returns or benchmark. No run was changed: `tribunal refit NAME --prices FILE` replaces its returns.';

/** A study's rows, with all that judgments.csv shows of them, before anything is fitted. */
export interface StudyInput extends Chosen<RunRow> {
  runs: [Run, ...Run[]];
  facts: RunFacts;
  /** The same rows with any FinBERT tone that the study leaves out, which a served fit may read. */
  withAllTones: RunRow[];
  analysis: Analysis;
  settings: Settings;
  plan: WindowPlan | undefined;
  /** The price files gave these rows other returns or another benchmark than the record has. */
  repriced: boolean;
  /** What tells its windows from those that the run keeps. Null if they replace none. */
  otherWindows: string | null;
  /** Only for one whole run with its own target and returns. Any other choice is a view, which stores nothing. */
  own: OwnRun | null;
  restoreRationales: () => void;
}

export interface OwnRun {
  /** As it was before its rows were read, so that rows which came meanwhile leave it to be fitted again. */
  run: Run;
  isFinished: boolean;
  /** The study gives the combined aggregator another word list or other features than the run's own. */
  hasOtherInputs: boolean;
}

/** Gathers the rows of runs with one set-up. Outside a view, price files fill in the returns that the runs lack. */
export async function readStudyInput(
  db: Database,
  runs: [Run, ...Run[]],
  how: Studying,
): Promise<StudyInput> {
  requireOneSetup(runs);
  const { target, from, to, where, prices, isView } = how;
  const stored = await loadAnalysis(db, runs[0].analysis);
  const analysis = withStored(stored, how);
  const plan = planOf(analysis, target);
  await fillFromKeptPrices(db, runs);
  const contradicts = prices && !isView && !(await fillReturns(db, runs, prices, plan !== undefined));
  const otherPrices = isView || contradicts ? prices : undefined;
  const run = await findRun(db, runs[0].name);
  const isFinished = hasNothingLeft(await progressOf(db, run));

  const { scored, unscored, notices } = await gatherRows(db, runs, how);
  if (otherPrices) for (const row of scored) reprice(row, otherPrices);
  const restoreRationales = spareMemory(scored);
  if (plan) await measureWindows(db, runs, scored, plan, otherPrices);
  await annotateRows(db, run.setup, scored, analysis);
  const { rows: withAllTones, describe } = chooseRunRows(scored, how);

  const windows = plan && windowFactsOf(plan, withAllTones);
  const facts = { ...(await factsOf(db, runs, withAllTones, { ...how, ...analysis })), unscored, windows };
  const roster = rosterOf(facts.setup);
  const rows = withAllTones.map((row) =>
    'missing' in facts.finbert && row.finbertLabel !== null ? { ...row, ...NO_FINBERT } : row,
  );
  await giveExtras(rows, roster, analysis);
  const view = windowsView(stored, analysis, how);
  facts.notices.push(
    ...compact([view.notice, contradicts && OTHER_PRICES, ...notices, renamedNotice(rows, roster)]),
  );

  const isWhole = runs.length === 1 && run.kind !== 'live' && !from && !to && !where && !isView;
  const isOwn = isWhole && target === run.target && !view.changesTarget && !otherPrices;
  return {
    runs,
    facts,
    rows,
    withAllTones,
    describe,
    analysis,
    settings: settingsFor(facts.setup, analysis),
    plan,
    repriced: otherPrices !== undefined,
    otherWindows: view.name,
    own: isOwn ? { run, isFinished, hasOtherInputs: differsFromStored(stored, analysis) } : null,
    restoreRationales,
  };
}

function requireOneSetup([first, ...rest]: [Run, ...Run[]]): void {
  const other = rest.find(({ setup }) => setup !== first.setup);
  if (other)
    throw new InputError(
      `${first.name} and ${other.name} were scored with different prompts, models, budgets or versions of the text cleaner; name runs of one set-up.`,
    );
}

/** Gives each row its live prediction, if it has one, and its dictionary tones. */
async function annotateRows(
  db: Database,
  setup: string,
  rows: RunRow[],
  { dictionary }: Analysis,
): Promise<void> {
  const live = await loadLivePredictions(db, setup);
  // Disclosures are numbered as they arrive.
  const predicted = rows
    .filter((row) => live.has(row.disclosure))
    .sort((a, b) => a.disclosure - b.disclosure);
  const dateOf = (row: RunRow): string | null =>
    row.outcomes[(live.get(row.disclosure) as LivePrediction).target].date;
  for (const row of firstPredictions(predicted, dateOf)) row.live = live.get(row.disclosure) ?? null;
  if (!dictionary) return;
  for await (const [row, { text }] of withEvidence(db, setup, rows, ['text']))
    Object.assign(row, dictionaryTones(dictionary, text));
}

/** Gives each row the extras of a new fit. Call it once the rows have their tones. */
async function giveExtras(
  rows: RunRow[],
  roster: Roster,
  { features = [], combines }: Analysis,
): Promise<void> {
  if (!combines) return;
  if (rows.length > 0) await checkFeatures(features, rows);
  const extrasOf = extrasReader(roster, features);
  for (const row of rows) row.extras = extrasOf(row);
}
