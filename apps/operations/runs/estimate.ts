import { cleanSource } from '../../../core/disclosure/clean.ts';
import type { Found } from '../../../core/disclosure/disclosure.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';
import { hashOf } from '../../../core/hash.ts';
import { AGENTS } from '../../../core/judgment/judgment.ts';
import { DECODING } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import { findDownloaded } from '../../../db/runs/filings.ts';
import type { FilingList } from '../../../workers/clients/edgar/list-filings.ts';
import type { Prompts } from '../models/freeze-setup.ts';

/** An index does not tell a text's length. These are the middles of the deciles of 807 real 8-Ks, by `estimateTokens`. */
const TYPICAL_TOKENS = {
  earnings: [1400, 5100, 5900, 7900, 10100, 13500, 15300, 17800, 25600, 49000],
  other: [200, 300, 600, 900, 1100, 1400, 1800, 2400, 3700, 8600],
};
const TYPICAL_REPLY_TOKENS = 60;

export interface Rates {
  inputPrice?: number | undefined;
  outputPrice?: number | undefined;
  callsPerSecond?: number | undefined;
}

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
export interface Estimate extends Pick<Workload, 'rows' | 'excluded' | 'downloads' | 'gaps'> {
  calls: number;
  prompt_tokens: number;
  reply_tokens: number;
  /** With every text at its longest, and every reply. */
  most_prompt_tokens: number;
  download_seconds: number;
  /** Null without the rate that it needs. */
  scoring_seconds: number | null;
  cost: number | null;
  most_cost: number | null;
}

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

export async function workloadOfFilings(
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

export function estimateOf(
  workload: Workload,
  prompts: Prompts,
  rates: Rates & { edgarRate: number },
): Estimate {
  const { rows, excluded, downloads, gaps, texts } = workload;
  const { inputPrice, outputPrice, callsPerSecond, edgarRate } = rates;
  const calls = texts * AGENTS.length;
  const framing =
    texts *
    AGENTS.reduce((sum, agent) => sum + estimateTokens(prompts[agent].before + prompts[agent].after), 0);
  const promptTokens = (ofTexts: number): number => framing + ofTexts * AGENTS.length;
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
