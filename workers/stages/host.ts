import type { CountTokens } from '../../core/disclosure/disclosure.ts';
import type { Submission } from '../../core/disclosure/submission.ts';
import { estimateTokens } from '../../core/disclosure/tokens.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { ModelOffer, Setup } from '../../core/setup.ts';
import type { Database } from '../../db/database.ts';
import type { AgentModel } from '../clients/llm/open-server.ts';
import type { PriceProvider } from '../clients/prices/provider.ts';
import type { SentenceClassifier } from './finbert/classifier.ts';

/** The smallest context of the paper's pool, taken for a server that does not tell its own. */
export const ASSUMED_CONTEXT = 32_768;

export type FetchSubmission = (
  filing: { cik: number; accession: string; isUrgent?: boolean },
  signal: AbortSignal,
) => Promise<Submission>;

/** What a worker process offers to its stages. */
export interface Host {
  db: Database;
  /** Whether it was asked to serve this role, or this one name of a role. */
  serves(name: string): boolean;
  agents: Record<string, AgentModel>;
  finbert: SentenceClassifier | null;
  /** These two load their clients only when they are called. */
  openEdgar(): Promise<FetchSubmission>;
  openPriceProviders(): Promise<Record<string, PriceProvider>>;
  /** Runs `close` once the work has stopped. */
  defer(close: () => Promise<void>): void;
}

export function offerOf({ spec, contextTokens, countTokens, device }: AgentModel): ModelOffer {
  return { spec, contextTokens, hasTokenizer: countTokens !== null, device };
}

/**
 * The pool's smallest context, and what counts against it. Tokenizers differ by tens of percent, so every
 * model with less than twice that context has a say.
 */
export function poolLimit(pool: ModelOffer[]): { contextTokens: number; tokenizers: Setup['tokenizers'] } {
  const contextOf = (model: ModelOffer): number => model.contextTokens ?? ASSUMED_CONTEXT;
  const contextTokens = Math.min(...pool.map(contextOf));
  const tokenizers = pool
    .filter((model) => contextOf(model) < 2 * contextTokens)
    .map((model) => (model.hasTokenizer ? model.spec : ('estimate' as const)));
  return {
    contextTokens,
    tokenizers: [...new Map(tokenizers.map((one) => [hashOfValue(one), one])).values()],
  };
}

/** The highest count stands. */
export function counterFor(tokenizers: Setup['tokenizers'], models: AgentModel[]): CountTokens {
  const counters = tokenizers.map(
    (tokenizer): CountTokens =>
      models.find(({ spec }) => spec === tokenizer)?.countTokens ?? (async (text) => estimateTokens(text)),
  );
  return async (text) => Math.max(...(await Promise.all(counters.map((count) => count(text)))));
}
