import { z } from 'zod';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { Found } from '../../../core/disclosure/disclosure.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { hashOf } from '../../../core/hash.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { DECODING } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { findDownloaded } from '../../../db/runs/filings.ts';
import type { FilingList } from '../../../workers/clients/edgar/list-filings.ts';
import { ASSUMED_CONTEXT } from '../../../workers/stages/host.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Progress } from '../../runtime/progress.ts';
import type { AgentSettings } from '../../runtime/settings/models.ts';
import type { FollowSettings, RateSettings } from '../../runtime/settings/runs.ts';
import type { StoreSettings } from '../../runtime/settings/services.ts';
import { choiceOf } from '../../worker/agent-models.ts';
import { type Prompts, wantedBudget } from '../models/freeze-setup.ts';
import { listPeriod, openUniverse } from './edgar-rows.ts';
import type { FileRows } from './file-rows.ts';
import { pilotOf, type RequestOptions } from './request.ts';

/** An index does not tell a text's length. These are the middles of the deciles of 807 real 8-Ks, by `estimateTokens`. */
const TYPICAL_TOKENS = {
  earnings: [1400, 5100, 5900, 7900, 10100, 13500, 15300, 17800, 25600, 49000],
  other: [200, 300, 600, 900, 1100, 1400, 1800, 2400, 3700, 8600],
};
const TYPICAL_REPLY_TOKENS = 60;

type EstimateOptions = RequestOptions &
  AgentSettings &
  RateSettings &
  StoreSettings &
  Partial<FollowSettings>;

/** What there is to score. */
export interface Workload {
  rows: number;
  excluded: number;
  downloads: number;
  /** Distinct texts, and their tokens within the budget. */
  texts: number;
  tokens: number;
  mostTokens: number;
  gaps: string[];
}

/** Users read this as JSON. Answers that the record already holds are not paid for again, and are not deducted. */
export const Estimate = z
  .object({
    rows: z.int(),
    excluded: z.int(),
    downloads: z.int(),
    calls: z.int(),
    prompt_tokens: z.number(),
    reply_tokens: z.number(),
    // With every text at its longest, and every reply.
    most_prompt_tokens: z.number(),
    download_seconds: z.number(),
    // Null without the rate that they need.
    scoring_seconds: z.number().nullable(),
    cost: z.number().nullable(),
    most_cost: z.number().nullable(),
    gaps: z.array(z.string()),
  })
  .meta({ id: 'Estimate' });
export type Estimate = z.infer<typeof Estimate>;

/** With the tokens of each text that it counts on, and those that a model server would read. */
export type Estimated = { estimate: Estimate; budget: number; serverBudget: number };

export async function workloadOfRows(
  rows: AsyncIterable<Found> | Iterable<Found>,
  budget: number,
): Promise<Workload> {
  const workload = { rows: 0, excluded: 0, downloads: 0, tokens: 0, gaps: [] };
  const [seen, ids] = [new Set<string>(), new Set<string>()];
  for await (const row of rows) {
    workload.rows++;
    // As in an import, the first row with an id keeps it.
    const isNew = 'disclosure' in row && ids.size < ids.add(hashOf(row.disclosure.id)).size;
    const text = isNew ? cleanedOrNothing(row) : '';
    if (text === '') workload.excluded++;
    else if (seen.size < seen.add(hashOf(text)).size)
      workload.tokens += Math.min(estimateTokens(text), budget);
  }
  return { ...workload, texts: seen.size, mostTokens: workload.tokens };
}

function cleanedOrNothing({ disclosure }: Extract<Found, { disclosure: unknown }>): string {
  try {
    return cleanSource(disclosure.source).text;
  } catch {
    return '';
  }
}

async function workloadOfFilings(
  db: Queries,
  { filings, gaps }: FilingList,
  budget: number,
): Promise<Workload> {
  const stored = await findDownloaded(
    db,
    filings.map(({ accession }) => accession),
  );
  const typical = filings.map(({ items }) => TYPICAL_TOKENS[items?.includes('2.02') ? 'earnings' : 'other']);
  return {
    rows: filings.length,
    excluded: 0,
    downloads: filings.length - stored.size,
    texts: filings.length,
    tokens: Math.round(typical.reduce((sum, lengths) => sum + meanWithin(budget, lengths), 0)),
    mostTokens: filings.length * budget,
    gaps,
  };
}

function meanWithin(budget: number, lengths: number[]): number {
  return lengths.reduce((sum, tokens) => sum + Math.min(tokens, budget), 0) / lengths.length;
}

/** Reads the files. It asks no model, and needs no record. */
export async function estimateFiles(
  files: FileRows,
  options: EstimateOptions,
  prompts: Prompts,
  progress: Progress,
): Promise<Estimated> {
  const budgets = budgetsOf(options, prompts);
  const workload = await workloadOfRows(files.read(progress), budgets.budget);
  return { estimate: estimateOf(workload, prompts, options), ...budgets };
}

/** Lists the filings, and downloads none. */
export async function estimateFilings(
  session: Session,
  options: EstimateOptions,
  prompts: Prompts,
): Promise<Estimated> {
  const budgets = budgetsOf(options, prompts);
  const universe = await openUniverse(session, options);
  const list = await listPeriod(universe, options, pilotOf(options));
  const workload = await workloadOfFilings(session.pipeline.db, list, budgets.budget);
  return { estimate: estimateOf(workload, prompts, options), ...budgets };
}

function budgetsOf(options: EstimateOptions, prompts: Prompts): Omit<Estimated, 'estimate'> {
  const on = (where: 'server' | 'embedded'): number =>
    wantedBudget(options, where) ?? options.llmContext ?? ASSUMED_CONTEXT;
  // The workers of a shared record are taken to use a server.
  const byWorkers = options.databaseUrl && (options.kind === 'backfill' || !options.workers);
  const onServer = byWorkers || agentsIn(prompts).every((agent) => choiceOf(agent, options).url);
  return { budget: on(onServer ? 'server' : 'embedded'), serverBudget: on('server') };
}

function estimateOf(workload: Workload, prompts: Prompts, options: EstimateOptions): Estimate {
  const { rows, excluded, downloads, gaps, texts } = workload;
  const { inputPrice, outputPrice, callsPerSecond, edgarRate } = options;
  const frames = Object.values(prompts).map(({ before, after }) => estimateTokens(before + after));
  const calls = texts * frames.length;
  const promptTokens = (ofTexts: number): number =>
    frames.reduce((sum, frame) => sum + texts * frame + ofTexts, 0);
  const cost = (ofTexts: number, ofReply: number): number | null =>
    inputPrice === undefined
      ? null
      : (promptTokens(ofTexts) * inputPrice + calls * ofReply * (outputPrice ?? inputPrice)) / 1e6;
  return {
    rows,
    excluded,
    downloads,
    calls,
    prompt_tokens: promptTokens(workload.tokens),
    reply_tokens: calls * TYPICAL_REPLY_TOKENS,
    most_prompt_tokens: promptTokens(workload.mostTokens),
    download_seconds: Math.ceil(downloads / edgarRate),
    scoring_seconds: callsPerSecond === undefined ? null : Math.ceil(calls / callsPerSecond),
    cost: cost(workload.tokens, TYPICAL_REPLY_TOKENS),
    most_cost: cost(workload.mostTokens, DECODING.maxReplyTokens),
    gaps,
  };
}
