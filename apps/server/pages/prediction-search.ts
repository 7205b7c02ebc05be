import { pipeline } from 'node:stream/promises';
import { Router } from 'express';
import { z } from 'zod';
import { filingLink } from '../../../core/disclosure/filing-link.ts';
import { REGIMES } from '../../../core/evaluation/groups.ts';
import { PAPER_ROSTER, type Roster, rosterOf } from '../../../core/panel/roster.ts';
import { agentColumns, type Column, leadingColumns, rowColumns } from '../../../core/report/columns.ts';
import { targetMeaning } from '../../../core/report/names.ts';
import { html, type Markup } from '../../../core/report/page/html.ts';
import { wordsOf } from '../../../core/setting.ts';
import type { Queries } from '../../../db/database.ts';
import { periodOf } from '../../../db/results/prediction-pages.ts';
import type { PredictedRow } from '../../../db/results/run-rows.ts';
import { awaitsFit, pageOfRuns } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import {
  findPredictions,
  type PredictionSearch,
  phrasePattern,
} from '../../operations/results/find-predictions.ts';
import { csvChunks } from '../../operations/results/write-results.ts';
import { predictionFilter, TypedTicker } from '../filters.ts';
import { runPath } from '../paths.ts';
import { DayParameter, ItemParameter } from '../route.ts';
import { field, select } from './parts.ts';
import { queryOf } from './request-values.ts';

/** Stands for all live runs together. No run can have this name. */
export const LIVE = ':live';

const BATCH = { limit: 500, patienceMs: 1000 };

export const Phrase = z.string().max(200);

/** The address of the predictions, and of their download. */
export const PredictionQuery = z
  .object({
    q: Phrase,
    ticker: z.string().transform(wordsOf).pipe(z.array(TypedTicker).min(1).max(500)),
    from: DayParameter,
    to: DayParameter,
    item: ItemParameter,
    agents: z.enum(['disagreement', ...REGIMES]),
    run: z.string(),
    cursor: z.string().max(200),
  })
  .partial()
  .refine(({ from, to }) => !from || !to || from <= to, 'the first date is after the last');

/** The rows of one study: a run, or all live runs. Unless the address names one, it is that of the newest run. */
export async function searchOf(
  db: Queries,
  query: z.output<typeof PredictionQuery>,
): Promise<PredictionSearch & { study: string; roster: Roster }> {
  const [newest] = await pageOfRuns(db, { limit: 1, ...(query.run === LIVE && { kinds: ['live'] }) });
  const study = query.run ?? (newest && newest.kind !== 'live' ? newest.name : LIVE);
  const filter = await predictionFilter(
    db,
    { ...query, run: study === LIVE ? undefined : study },
    query.ticker,
  );
  const setup = (filter.run?.run ?? newest)?.setup;
  const { q = '', item, agents } = query;
  return {
    ...filter,
    run: filter.run ?? (await periodOf(db)),
    study,
    roster: setup ? rosterOf(await new Specs().setup(db, setup)) : PAPER_ROSTER,
    item,
    pattern: phrasePattern(q) || undefined,
    regimes: agents === 'disagreement' ? ['split', 'high_conflict'] : agents && [agents],
  };
}

export function runField(studies: string[], chosen: string): Markup {
  const choices = [...new Set([...studies, chosen])].map((name): [string, string] => [
    name,
    name === LIVE ? 'The live runs' : name,
  ]);
  return field('run', 'Run', select('run', choices, chosen));
}

/** Says whose rows a page shows. */
export async function scopeOf({ db, specs }: Pipeline, search: PredictionSearch): Promise<Markup> {
  const run = search.run?.run;
  if (!run) return html`The predictions for new filings, as they were sent out at the time.`;
  const isMasked = (await specs.setup(db, run.setup)).mask !== undefined;
  return html`The run <a href="${runPath(run.name)}">${run.name}</a> predicts the sign of the ${run.target} return: ${targetMeaning(run.target)}.${isMasked && ' Names, tickers and dates were masked.'}${awaitsFit(run) && ' Its predictions will change when its work ends, and its aggregator is fitted.'}`;
}

function columnsFor(roster: Roster): Column<PredictedRow>[] {
  return [
    ...leadingColumns<PredictedRow>(
      roster,
      (row) => row.target,
      (row) => row.served,
    ),
    ['aggregator', (row) => row.version],
    ...rowColumns('form', 'items'),
    ['run', (row) => row.run],
    ['link', filingLink],
    ...agentColumns(roster, 'score'),
  ];
}

/** A failure midway breaks the connection, so that a part never passes for the whole. */
export function predictionsDownload(db: Queries): Router {
  return Router().get('/verdicts.csv', async (request, response) => {
    const search = await searchOf(db, queryOf(request, PredictionQuery));
    response.set('Cache-Control', 'no-store').attachment('predictions.csv');
    await pipeline(
      allMatches(db, search, () => response.destroyed),
      response,
    );
  });
}

async function* allMatches(
  db: Queries,
  search: PredictionSearch & { roster: Roster },
  isLeft: () => boolean,
): AsyncGenerator<string> {
  const columns = columnsFor(search.roster);
  yield* csvChunks(columns, []);
  for (let { after } = search; !isLeft(); ) {
    const { rows, reached } = await findPredictions(db, { ...search, after }, BATCH);
    const [_header, ...chunks] = csvChunks(columns, rows);
    yield* chunks;
    if (!reached) return;
    after = reached;
  }
}
