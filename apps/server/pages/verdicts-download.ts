import { pipeline } from 'node:stream/promises';
import { Router } from 'express';
import { methodOf } from '../../../core/aggregator/aggregator.ts';
import { filingLink } from '../../../core/disclosure/filing-link.ts';
import { AGENTS } from '../../../core/judgment/judgment.ts';
import { formatNewYork } from '../../../core/market/time.ts';
import { type Column, thresholdColumn } from '../../../core/report/columns.ts';
import { direction } from '../../../core/report/names.ts';
import type { Queries } from '../../../db/database.ts';
import { findVerdicts, type Verdict, type VerdictSearch } from '../../operations/results/find-verdicts.ts';
import { csvChunks } from '../../operations/results/write-results.ts';
import { filled } from './form-values.ts';
import { searchOf, VerdictQuery } from './verdict-query.ts';

const BATCH = { limit: 500, patienceMs: 1000 };

const COLUMNS: Column<Verdict>[] = [
  ['id', (row) => row.id],
  ['ticker', (row) => row.ticker],
  ['released_at', (row) => formatNewYork(row.releasedAt)],
  ['probability', (row) => row.probability],
  ['prediction', (row) => direction(row.up)],
  ['method', (row) => (row.aggregator ? methodOf(row.aggregator) : 'confidence_vote')],
  ['target', (row) => row.target],
  ['sample', (row) => row.sample],
  ...AGENTS.flatMap((agent) =>
    (['label', 'confidence', 'rationale'] as const).map(
      (part): Column<Verdict> => [`${agent}_${part}`, (row) => row.judgments[agent][part]],
    ),
  ),
  ['return_date', (row) => row.outcomes[row.target].date],
  ['return', (row) => row.outcomes[row.target].value],
  ['flags', (row) => row.flags.join(' ')],
  thresholdColumn((row) => row.aggregator),
  ['aggregator', (row) => row.version],
  ['form', (row) => row.form],
  ['items', (row) => row.items.join(' ')],
  ['run', (row) => row.run],
  ['link', filingLink],
];

/** A failure midway breaks the connection, so that a part never passes for the whole. */
export function verdictsDownload(db: Queries): Router {
  return Router().get('/verdicts.csv', async (request, response) => {
    const search = await searchOf(db, VerdictQuery.parse(filled(Object.entries(request.query))));
    response.set('Cache-Control', 'no-store').attachment('verdicts.csv');
    await pipeline(
      allMatches(db, search, () => response.destroyed),
      response,
    );
  });
}

async function* allMatches(
  db: Queries,
  search: VerdictSearch,
  isLeft: () => boolean,
): AsyncGenerator<string> {
  yield* csvChunks(COLUMNS, []);
  for (let { after } = search; !isLeft(); ) {
    const { verdicts, reached } = await findVerdicts(db, { ...search, after }, BATCH);
    const [_header, ...rows] = csvChunks(COLUMNS, verdicts);
    yield* rows;
    if (!reached) return;
    after = reached;
  }
}
