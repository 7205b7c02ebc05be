import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import { InputError, rootCauseOf } from '../../../core/errors.ts';
import { evaluate, type Study } from '../../../core/evaluation/evaluate.ts';
import { counted } from '../../../core/report/numbers.ts';
import type { RunFacts } from '../../../core/report/run-facts.ts';
import type { Database } from '../../../db/database.ts';
import { loadProgress } from '../../../db/runs/run-progress.ts';
import type { Run } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { loadTerms } from '../../../db/runs/terms.ts';
import type { PriceBook } from '../../../workers/prices/read-prices.ts';
import { storeFit } from '../models/train.ts';
import { whyIncomplete } from '../runs/status.ts';
import { type Analysis, annotateRows, settingsFor } from './analysis.ts';
import { type GatheredRow, type Gathering, gatherRows } from './gather-rows.ts';
import { writeResults } from './write-results.ts';

export interface RunResults {
  facts: RunFacts;
  rows: GatheredRow[];
  study: Study;
}

/** Gathers the rows of runs with one set-up, fits an aggregator to them and evaluates it. No model is called. */
export async function studyRuns(
  db: Database,
  runs: [Run, ...Run[]],
  gathering: Gathering & Analysis,
): Promise<RunResults> {
  const [first] = runs;
  const other = runs.find(({ setup }) => setup !== first.setup);
  if (other) {
    throw new InputError(
      `${first.name} and ${other.name} were scored with different prompts, models, budgets or versions of the text cleaner; name runs of one set-up.`,
    );
  }
  const specs = new Specs();
  const finbert = runs.every((run) => run.finbert === first.finbert) ? first.finbert : null;
  const { scored: rows, unscored } = await gatherRows(
    db,
    runs.map((run) => ({ ...run, finbert })),
    gathering,
  );
  await annotateRows(db, first.setup, rows, gathering);
  const setup = await specs.setup(db, first.setup);
  const facts: RunFacts = {
    setup,
    terms: await loadTerms(db, setup, first.createdAt),
    target: gathering.target,
    finbert: finbert
      ? { model: await specs.finbert(db, finbert) }
      : { missing: first.whyNoFinbert ?? 'these runs were not scored with the same one.' },
    unscored,
    hasPrices:
      gathering.prices !== undefined ||
      runs.some((run) => run.pricing) ||
      rows.some((row) => row.return !== null),
    benchmark: [...new Set(rows.flatMap((row) => row.benchmarkTicker ?? []))].join(', ') || null,
    dictionary: gathering.dictionary?.name ?? null,
    period: { from: gathering.from, to: gathering.to },
    incomplete: gathering.blocked ?? (await firstShortfall(db, runs)),
    notices: [...runNotices(runs), ...priceNotices(gathering.prices)],
  };
  return { facts, rows, study: evaluate(rows, settingsFor(facts.setup, gathering)) };
}

/** The end of a run: its results are written, and its aggregator is stored but not promoted. */
export async function concludeRun(
  db: Database,
  run: Run,
  how: Gathering & Analysis & { out: string },
): Promise<RunResults> {
  const results = await studyRuns(db, [run], how);
  await storeFit(db, [run], results);
  await writeResults(how.out, results);
  return results;
}

export async function makeOutFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    throw new InputError(
      `cannot write to ${resolve(folder)} (${rootCauseOf(error)}); choose another folder with --out.`,
    );
  }
}

async function firstShortfall(db: Database, runs: Run[]): Promise<string | null> {
  for (const run of runs) {
    const reason = whyIncomplete(await loadProgress(db, run));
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

function priceNotices(prices: PriceBook | undefined): string[] {
  const [first] = prices?.problems ?? [];
  if (!prices || !first) return prices?.notices ?? [];
  const problems = `The price files have ${counted(prices.problems.length, 'problem')}, such as at ${first.origin}: ${first.problem}.`;
  return [...prices.notices, problems];
}
