import { z } from 'zod';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { Found } from '../../../core/disclosure/disclosure.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { hashOf } from '../../../core/hash.ts';
import { frameTokens } from '../../../core/judgment/text-budget.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { textsRead } from '../../../core/panel/texts-read.ts';
import { DECODING, type Reads } from '../../../core/setup.ts';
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

/** The calls of one agent, and the tokens of text in them. */
interface Load {
  calls: number;
  tokens: number;
  mostTokens: number;
}

const NO_LOAD: Load = { calls: 0, tokens: 0, mostTokens: 0 };

/** What there is to score. */
export interface Workload {
  rows: number;
  excluded: number;
  downloads: number;
  /** Distinct texts, and their tokens within the budget. */
  texts: number;
  tokens: number;
  mostTokens: number;
  /** For an agent that reads a text or a part in blocks. */
  inBlocks: Partial<Record<Reads, Load>>;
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
  prompts: Prompts = {},
): Promise<Workload> {
  const inBlocks: Workload['inBlocks'] = {};
  const workload = { rows: 0, excluded: 0, downloads: 0, tokens: 0, gaps: [] };
  const [seen, ids] = [new Set<string>(), new Set<string>()];
  for await (const row of rows) {
    workload.rows++;
    // As in an import, the first row with an id keeps it.
    const isNew = 'disclosure' in row && ids.size < ids.add(hashOf(row.disclosure.id)).size;
    const text = isNew ? cleanedOrNothing(row) : '';
    if (text === '') workload.excluded++;
    if (text === '' || seen.size === seen.add(hashOf(text)).size) continue;
    workload.tokens += Math.min(estimateTokens(text), budget);
    for (const [reads, part] of textsRead(text, Object.values(prompts))) {
      const [own, before] = [estimateTokens(part), inBlocks[reads] ?? NO_LOAD];
      const tokens = before.tokens + own;
      inBlocks[reads] = { calls: before.calls + Math.ceil(own / budget), tokens, mostTokens: tokens };
    }
  }
  return { ...workload, texts: seen.size, mostTokens: workload.tokens, inBlocks };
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
  const total = (of: (lengths: number[]) => number): number =>
    Math.round(typical.reduce((sum, lengths) => sum + of(lengths), 0));
  const whole = {
    calls: total((lengths) => mean(lengths.map((tokens) => Math.ceil(tokens / budget)))),
    tokens: total(mean),
    mostTokens: total((lengths) => Math.max(...lengths)),
  };
  return {
    rows: filings.length,
    excluded: 0,
    downloads: filings.length - stored.size,
    texts: filings.length,
    tokens: total((lengths) => mean(lengths.map((tokens) => Math.min(tokens, budget)))),
    mostTokens: filings.length * budget,
    // A filing has none of a call's parts.
    inBlocks: { whole },
    gaps,
  };
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** Reads the files. It asks no model, and needs no record. */
export async function estimateFiles(
  files: FileRows,
  options: EstimateOptions,
  prompts: Prompts,
  progress: Progress,
): Promise<Estimated> {
  const budgets = budgetsOf(options, prompts);
  const workload = await workloadOfRows(files.read(progress), budgets.budget, prompts);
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
  const { rows, excluded, downloads, gaps, texts, tokens, mostTokens, inBlocks } = workload;
  const { inputPrice, outputPrice, callsPerSecond, edgarRate } = options;
  const loads = Object.values(prompts).map((prompt, _, panel) => ({
    frame: frameTokens(prompt, panel),
    ...(prompt.reads ? (inBlocks[prompt.reads] ?? NO_LOAD) : { calls: texts, tokens, mostTokens }),
  }));
  const calls = loads.reduce((sum, load) => sum + load.calls, 0);
  const promptTokens = (ofTexts: keyof Load): number =>
    loads.reduce((sum, load) => sum + load.calls * load.frame + load[ofTexts], 0);
  const cost = (ofTexts: keyof Load, ofReply: number): number | null =>
    inputPrice === undefined
      ? null
      : (promptTokens(ofTexts) * inputPrice + calls * ofReply * (outputPrice ?? inputPrice)) / 1e6;
  return {
    rows,
    excluded,
    downloads,
    calls,
    prompt_tokens: promptTokens('tokens'),
    reply_tokens: calls * TYPICAL_REPLY_TOKENS,
    most_prompt_tokens: promptTokens('mostTokens'),
    download_seconds: Math.ceil(downloads / edgarRate),
    scoring_seconds: callsPerSecond === undefined ? null : Math.ceil(calls / callsPerSecond),
    cost: cost('tokens', TYPICAL_REPLY_TOKENS),
    most_cost: cost('mostTokens', DECODING.maxReplyTokens),
    gaps,
  };
}
