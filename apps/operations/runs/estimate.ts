import { z } from 'zod';
import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { Found, Problem } from '../../../core/disclosure/disclosure.ts';
import { leftOut, whyEmpty, whyRepeated } from '../../../core/disclosure/left-out.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { messageOf } from '../../../core/errors.ts';
import { hashOf, hashOfValue } from '../../../core/hash.ts';
import type { Agent, Panel } from '../../../core/judgment/judgment.ts';
import { frameTokens } from '../../../core/judgment/text-budget.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { textsRead } from '../../../core/panel/texts-read.ts';
import { DECODING, type Reads } from '../../../core/setup.ts';
import { costOf } from '../../../core/spending.ts';
import { average } from '../../../core/vectors.ts';
import type { Database, Queries } from '../../../db/database.ts';
import { findDownloaded } from '../../../db/runs/filings.ts';
import type { FilingList } from '../../../workers/clients/edgar/list-filings.ts';
import { ASSUMED_CONTEXT } from '../../../workers/stages/host.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Progress } from '../../runtime/progress.ts';
import type { ModelSettings } from '../../runtime/settings/models.ts';
import type { FollowSettings, RateSettings } from '../../runtime/settings/runs.ts';
import type { StoreSettings } from '../../runtime/settings/services.ts';
import { givenTokenPrices } from '../../runtime/settings/spending.ts';
import { choiceOf } from '../../worker/agent-models.ts';
import { type Prompts, wantedBudget } from '../models/freeze-setup.ts';
import { askedOf, listAsked, openUniverse } from './edgar-rows.ts';
import type { FileRows } from './file-rows.ts';
import { pilotOf, type RequestOptions, requestOf, withoutRows } from './request.ts';
import { StoredWork } from './stored-work.ts';

/** An index does not tell a text's length. These are the middles of the deciles of 807 real 8-Ks, by `estimateTokens`. */
const TYPICAL_TOKENS = {
  earnings: [1400, 5100, 5900, 7900, 10100, 13500, 15300, 17800, 25600, 49000],
  other: [200, 300, 600, 900, 1100, 1400, 1800, 2400, 3700, 8600],
};
const TYPICAL_REPLY_TOKENS = 60;

type EstimateOptions = RequestOptions &
  ModelSettings &
  RateSettings &
  StoreSettings &
  Partial<FollowSettings>;

/** The calls of one agent, and the tokens of text in them. */
interface Load {
  calls: number;
  tokens: number;
  mostTokens: number;
}

/** Of one text: as it is cut, and in the blocks of each part. */
type LoadByPart = Partial<Record<Reads | 'cut', Load>>;

const NO_LOAD: Load = { calls: 0, tokens: 0, mostTokens: 0 };

/** The agents whose answer the record has, by a cleaned text's hash or a filing's accession number. */
type Answered = Map<string, Agent[]>;

/** What there is to score. */
interface Workload {
  rows: number;
  problems: Problem[];
  downloads: number;
  loads: Panel<Load>;
  storedCalls: number;
  gaps: string[];
}

/** Users read this as JSON. It leaves out the answers that the record already holds. */
export const Estimate = z
  .object({
    rows: z.int(),
    excluded: z.int(),
    downloads: z.int(),
    calls: z.int(),
    stored_calls: z.int().describe('Further calls, which the record has already answered.'),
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

/** With the rows that cannot be scored, the tokens of each text that it counts on, and those that a model server would read. */
export type Estimated = { estimate: Estimate; problems: Problem[]; budget: number; serverBudget: number };

export async function workloadOfRows(
  rows: AsyncIterable<Found> | Iterable<Found>,
  budget: number,
  prompts: Prompts = {},
  answered: Answered = new Map(),
): Promise<Workload> {
  const workload = noWorkload();
  const [seen, ids] = [new Set<string>(), new Map<string, string>()];
  for await (const row of rows) {
    workload.rows++;
    const text = 'problem' in row ? row : textOf(row, ids);
    if (typeof text !== 'string') {
      workload.problems.push(structuredClone(text));
      continue;
    }
    const hash = hashOf(text);
    if (seen.size === seen.add(hash).size) continue;
    const tokens = Math.min(estimateTokens(text), budget);
    const byPart: LoadByPart = { cut: { calls: 1, tokens, mostTokens: tokens } };
    for (const [reads, part] of textsRead(text, Object.values(prompts))) {
      const own = estimateTokens(part);
      byPart[reads] = { calls: Math.ceil(own / budget), tokens: own, mostTokens: own };
    }
    addText(workload, prompts, byPart, answered.get(hash));
  }
  return workload;
}

function noWorkload(): Workload {
  return { rows: 0, problems: [], downloads: 0, loads: {}, storedCalls: 0, gaps: [] };
}

function addText(workload: Workload, prompts: Prompts, byPart: LoadByPart, answered: Agent[] = []): void {
  for (const [agent, { reads }] of Object.entries(prompts)) {
    const [own, before] = [byPart[reads ?? 'cut'] ?? NO_LOAD, workload.loads[agent] ?? NO_LOAD];
    if (answered.includes(agent)) workload.storedCalls += own.calls;
    else
      workload.loads[agent] = {
        calls: before.calls + own.calls,
        tokens: before.tokens + own.tokens,
        mostTokens: before.mostTokens + own.mostTokens,
      };
  }
}

/** As in an import, the first row with an id keeps it. `ids` has a hash of each such row. */
function textOf(row: Exclude<Found, Problem>, ids: Map<string, string>): string | Problem {
  const { id, ticker, releasedAt, source, flags } = row.disclosure;
  const [key, content] = [hashOf(id), hashOfValue([ticker, releasedAt, hashOf(source.body)])];
  if (ids.has(key)) return leftOut(row, whyRepeated(ids.get(key) === content));
  ids.set(key, content);
  try {
    const cleaned = cleanSource(source);
    return cleaned.text || leftOut(row, whyEmpty([...flags, ...cleaned.flags]));
  } catch (error) {
    return leftOut(row, messageOf(error));
  }
}

async function workloadOfFilings(
  db: Queries,
  { filings, gaps }: FilingList,
  budget: number,
  prompts: Prompts,
  answered: Answered,
): Promise<Workload> {
  const stored = await findDownloaded(
    db,
    filings.map(({ accession }) => accession),
  );
  const workload = { ...noWorkload(), rows: filings.length, downloads: filings.length - stored.size, gaps };
  for (const { accession, items } of filings) {
    const lengths = TYPICAL_TOKENS[items?.includes('2.02') ? 'earnings' : 'other'];
    const cut = {
      calls: 1,
      tokens: average(lengths.map((tokens) => Math.min(tokens, budget))),
      mostTokens: budget,
    };
    const calls = average(lengths.map((tokens) => Math.ceil(tokens / budget)));
    // A filing has none of a call's parts.
    const whole = { calls, tokens: average(lengths), mostTokens: Math.max(...lengths) };
    addText(workload, prompts, { cut, whole }, stored.has(accession) ? answered.get(accession) : []);
  }
  return workload;
}

/** Reads the files. It calls no model. Without a record, nothing is stored yet. */
export async function estimateFiles(
  files: FileRows,
  options: EstimateOptions,
  prompts: Prompts,
  progress: Progress,
  db: Database | null,
): Promise<Estimated> {
  const stored = db && new StoredWork(db, options, prompts);
  await stored?.checkName({ ...files, ...withoutRows(options, 'none') });
  const budgets = budgetsOf(options, prompts);
  const workload = await workloadOfRows(
    files.read(progress),
    budgets.budget,
    prompts,
    await stored?.answered('text'),
  );
  return { estimate: estimateOf(workload, prompts, options), problems: workload.problems, ...budgets };
}

/** Lists the filings, and downloads none. */
export async function estimateFilings(
  session: Session,
  options: EstimateOptions,
  prompts: Prompts,
): Promise<Estimated> {
  const budgets = budgetsOf(options, prompts);
  const { db } = session.pipeline;
  const stored = new StoredWork(db, options, prompts);
  if (options.name) await stored.checkName(await requestOf(session, undefined, options));
  const universe = await openUniverse(session, options);
  const list = await listAsked(session, options, askedOf(universe, options, pilotOf(options)));
  const workload = await workloadOfFilings(
    db,
    list,
    budgets.budget,
    prompts,
    await stored.answered('accession'),
  );
  return { estimate: estimateOf(workload, prompts, options), problems: [], ...budgets };
}

function budgetsOf(options: EstimateOptions, prompts: Prompts): Pick<Estimated, 'budget' | 'serverBudget'> {
  const on = (where: 'server' | 'embedded'): number =>
    wantedBudget(options, where) ?? options.llmContext ?? ASSUMED_CONTEXT;
  // The workers of a shared record are taken to use a server.
  const byWorkers = options.databaseUrl && (options.kind === 'backfill' || !options.workers);
  const onServer = byWorkers || agentsIn(prompts).every((agent) => choiceOf(agent, options).url);
  return { budget: on(onServer ? 'server' : 'embedded'), serverBudget: on('server') };
}

function estimateOf(workload: Workload, prompts: Prompts, options: EstimateOptions): Estimate {
  const { rows, problems, downloads, gaps } = workload;
  const { callsPerSecond, edgarRate, batch } = options;
  const loads = Object.entries(prompts).map(([agent, prompt]) => {
    const { tokens, mostTokens, ...load } = workload.loads[agent] ?? NO_LOAD;
    const calls = Math.round(load.calls);
    const frames = calls * frameTokens(prompt, Object.values(prompts));
    const { inputPrice = Number.NaN, outputPrice = inputPrice } = givenTokenPrices(options, agent);
    const cost = (promptTokens: number, ofReply: number): number =>
      costOf({ promptTokens, replyTokens: calls * ofReply }, { inputPrice, outputPrice }, batch);
    const [usual, most] = [frames + Math.round(tokens), frames + mostTokens];
    return {
      calls,
      usual,
      most,
      cost: cost(usual, TYPICAL_REPLY_TOKENS),
      mostCost: cost(most, DECODING.maxReplyTokens),
    };
  });
  const total = (field: keyof (typeof loads)[number]): number =>
    loads.reduce((sum, load) => sum + load[field], 0);
  const [calls, hasPrices] = [total('calls'), !Number.isNaN(total('cost'))];
  return {
    rows,
    excluded: problems.length,
    downloads,
    calls,
    stored_calls: Math.round(workload.storedCalls),
    prompt_tokens: total('usual'),
    reply_tokens: calls * TYPICAL_REPLY_TOKENS,
    most_prompt_tokens: total('most'),
    download_seconds: Math.ceil(downloads / edgarRate),
    scoring_seconds: callsPerSecond === undefined ? null : Math.ceil(calls / callsPerSecond),
    cost: hasPrices ? total('cost') : null,
    most_cost: hasPrices ? total('mostCost') : null,
    gaps,
  };
}
