import { type Drift, driftOf } from '../../../core/evaluation/drift.ts';
import { evaluate, type Study } from '../../../core/evaluation/evaluate.ts';
import type { Sample } from '../../../core/evaluation/split.ts';
import { rosterOf } from '../../../core/panel/roster.ts';
import { agentsOfKind } from '../../../core/setup.ts';
import type { Database } from '../../../db/database.ts';
import { listAggregators } from '../../../db/results/aggregators.ts';
import { storeVoteSamples } from '../../../db/results/predictions.ts';
import { giveServedExtras, type RunRow } from '../../../db/results/run-rows.ts';
import { type Run, setFit } from '../../../db/runs/runs.ts';
import { aggregatorOf, type Fitted, storeFit } from '../models/train.ts';
import { type OwnRun, readStudyInput, type StudyInput, type Studying } from './study-input.ts';
import { writeResults } from './write-results.ts';

export interface RunResults extends Fitted, Pick<StudyInput, 'runs'> {
  /** As `fitted`, but with the aggregator and the samples that the predictions show. */
  study: Study;
  drift: Drift | undefined;
}

/** The end of a run: its results are written, and its aggregator is stored but not promoted. */
export async function concludeRun(
  db: Database,
  run: Run,
  how: Studying & { out: string },
): Promise<RunResults> {
  const results = await fitStudy(db, await readStudyInput(db, [run], how), { concludes: true });
  await writeResults(how.out, results);
  return results;
}

/**
 * Fits and evaluates. No model is called. A run's own fit is stored once it is due; the command that scored the run
 * `concludes` it, even if some work is left.
 */
export async function fitStudy(
  db: Database,
  input: StudyInput,
  { concludes = false } = {},
): Promise<RunResults> {
  const { runs, facts, rows, analysis, plan, own } = input;
  const fitted = evaluate(rows, input.settings, agentsOfKind(facts.setup, 'voter'));
  Object.assign(fitted.evaluation, input.describe(fitted, rows));
  const drift = plan && driftOf(rows, fitted, rosterOf(facts.setup), plan);
  input.restoreRationales();
  const extras = rows.map((row) => row.extras);
  const results = { runs, facts, rows, analysis, extras, fitted, study: fitted, drift };
  if (own) {
    const isDue = concludes || (own.run.fitRequests > 0 && own.isFinished && !own.hasOtherInputs);
    await (isDue ? adoptFit : showOwnFit)(db, own, results);
    if (!results.study.aggregator) await storeVoteSamples(db, own.run.id, rows, results.study.samples);
  }
  await showServed(db, input, results.study !== fitted);
  return results;
}

/** Stores the fit as the run's own. It is not promoted. */
async function adoptFit(db: Database, { run, isFinished }: OwnRun, results: RunResults): Promise<void> {
  const version = await storeFit(db, [run], results);
  await setFit(db, run, version, isFinished);
  if (run.fit === null || run.fit === version) return;
  results.facts.notices.push(
    `The rows or returns of ${run.name} have changed, so it was fitted again: ${predictorName(version)} now makes its predictions, in place of aggregator ${run.fit}.`,
  );
}

/** Returns may have filled in since the run was fitted. Its predictions stand all the same. */
async function showOwnFit(db: Database, { run, hasOtherInputs }: OwnRun, results: RunResults): Promise<void> {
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

/** A live run's rows keep the predictions that were served. A row that an earlier fit predicts shows that fit's extras. */
async function showServed(db: Database, input: StudyInput, hasEarlierFit: boolean): Promise<void> {
  const { runs, facts, rows, withAllTones } = input;
  const live = runs.filter(({ kind }) => kind === 'live');
  const names = new Set(live.map(({ name }) => name));
  for (const row of rows) if (!names.has(row.run)) row.served = undefined;
  const isEarlier = (_: RunRow, at: number): boolean => hasEarlierFit || rows[at]?.served !== undefined;
  await giveServedExtras(db, withAllTones.filter(isEarlier));
  for (const [at, row] of rows.entries())
    if (isEarlier(row, at) && row.sources) row.extras = withAllTones[at]?.extras;
  const versions = [...new Set(rows.flatMap(({ served, version }) => (served ? [version] : [])))];
  if (versions.some(Boolean))
    facts.notices.push(
      `The live runs' predictions are those that were served, by ${versions.map(predictorName).join(' and ')}.`,
    );
  if (live.some(({ target }) => target !== facts.target))
    facts.notices.push(
      `The live rows that were served for another return are predicted anew here, for the ${facts.target} return.`,
    );
}
