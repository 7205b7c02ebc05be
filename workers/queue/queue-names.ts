import { hashOfValue } from '../../core/hash.ts';
import type { Agent } from '../../core/judgment/judgment.ts';
import type { ModelSpec, Setup } from '../../core/setup.ts';

// A queue is named by its role and its model, so a worker only ever sees work that it can match.

export const INGEST_QUEUE = 'ingest';
export const AGGREGATE_QUEUE = 'aggregate';

export function pricesQueue(provider: string): string {
  return `prices-${provider}`;
}

export function preprocessQueue(tokenizers: Setup['tokenizers']): string {
  const models = tokenizers.filter((tokenizer) => tokenizer !== 'estimate');
  return models[0] ? `preprocess-${slug(models[0])}-${shortHash(tokenizers)}` : 'preprocess';
}

export function agentQueue(agent: Agent, model: ModelSpec): string {
  return `agent-${agent}-${slug(model)}-${shortHash(model)}`;
}

export function finbertQueue(model: ModelSpec): string {
  return `finbert-${slug(model)}-${shortHash(model)}`;
}

function slug({ name }: ModelSpec): string {
  return (name.split('/').at(-1) as string).replace(/[^\w.]+/g, '-').slice(0, 32);
}

function shortHash(value: unknown): string {
  return hashOfValue(value).slice(0, 8);
}
