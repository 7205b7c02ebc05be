import type { CountTokens } from '../../core/disclosure/disclosure.ts';
import { estimateTokens } from '../../core/disclosure/tokens.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { Panel } from '../../core/judgment/judgment.ts';
import type { Setup } from '../../core/setup.ts';
import type { AgentModel } from '../../workers/agent/open-server.ts';

/** The smallest context of the paper's pool, taken for a server that does not tell its own. */
export const ASSUMED_CONTEXT = 32_768;

export interface PoolLimit {
  contextTokens: number;
  tokenizers: Setup['tokenizers'];
  countTokens: CountTokens;
}

/**
 * The pool's smallest context, and how to count against it. Tokenizers differ by tens of percent, so every
 * model with less than twice that context has a say, and the highest count stands.
 */
export function poolLimit(agents: Panel<AgentModel>): PoolLimit {
  const contextOf = (model: AgentModel): number => model.contextTokens ?? ASSUMED_CONTEXT;
  const contextTokens = Math.min(...Object.values(agents).map(contextOf));
  const counters = new Map<string, { name: Setup['tokenizers'][number]; count: CountTokens }>();
  for (const model of Object.values(agents).filter((one) => contextOf(one) < 2 * contextTokens)) {
    const name = model.countTokens ? model.spec : 'estimate';
    counters.set(hashOfValue(name), {
      name,
      count: model.countTokens ?? (async (text) => estimateTokens(text)),
    });
  }
  const distinct = [...counters.values()];
  return {
    contextTokens,
    tokenizers: distinct.map(({ name }) => name),
    countTokens: async (text) => Math.max(...(await Promise.all(distinct.map(({ count }) => count(text))))),
  };
}
