import { estimateTokens } from '../../core/disclosure/tokens.ts';
import type { Agent } from '../../core/judgment/judgment.ts';
import { DECODING } from '../../core/setup.ts';
import type { Queries } from '../../db/database.ts';
import { SharedGate } from '../../db/gates.ts';
import type { AgentModel } from '../../workers/agent/open-server.ts';
import type { Pace } from '../../workers/agent/server-agent.ts';
import type { ModelHost } from '../../workers/inference/model-host.ts';
import { type AgentFlags, DEFAULT_EMBEDDED_MODEL } from '../cli/agent-flags.ts';
import type { Lifetime } from '../runtime/lifetime.ts';

export interface ModelSurroundings {
  host: ModelHost;
  lifetime: Lifetime;
  say(line: string): void;
  /** Holds the limits that all hosts share. */
  db?: Queries;
}

type Limits = Record<'concurrency' | 'rpm' | 'tpm', number | undefined>;

interface Choice {
  url: string | undefined;
  model: string | undefined;
  key: string | undefined;
}

type Prepare = () => Promise<AgentModel>;

/**
 * Checks every agent's model quickly, and gives the function that does the long part: downloads and graphs.
 * Agents with the same choice share one model, and so its slots.
 */
export async function findAgentModels<Name extends Agent>(
  agents: readonly Name[],
  flags: AgentFlags,
  surroundings: ModelSurroundings,
): Promise<() => Promise<Record<Name, AgentModel>>> {
  const keyOf = (agent: Agent): string => JSON.stringify([choiceOf(agent, flags), limitsOf(agent, flags)]);
  const found = new Map<string, Prepare>();
  for (const agent of agents) {
    if (!found.has(keyOf(agent))) found.set(keyOf(agent), await findModel(agent, flags, surroundings));
  }
  return async () => {
    const prepared = new Map<string, AgentModel>();
    for (const [key, prepare] of found) prepared.set(key, await prepare());
    const entries = agents.map((agent) => [agent, prepared.get(keyOf(agent))]);
    return Object.fromEntries(entries);
  };
}

function limitsOf(agent: Agent, flags: AgentFlags): Limits {
  return {
    concurrency: flags[`${agent}Concurrency`] ?? flags.llmConcurrency,
    rpm: flags[`${agent}Rpm`] ?? flags.llmRpm,
    tpm: flags[`${agent}Tpm`] ?? flags.llmTpm,
  };
}

/** A request counts as its prompt and the longest reply, as hosted services count it. */
function paceOf(db: Queries, endpoint: string, { rpm, tpm }: Limits): Pace {
  const requests = rpm === undefined ? null : new SharedGate(db, `requests ${endpoint}`, rpm / 60);
  const tokens = tpm === undefined ? null : new SharedGate(db, `tokens ${endpoint}`, tpm / 60);
  return async (prompt, signal) => {
    await tokens?.turn(signal, estimateTokens(prompt) + DECODING.maxReplyTokens);
    await requests?.turn(signal);
  };
}

/** A key goes only to the server that it was given for. */
export function choiceOf(agent: Agent, flags: AgentFlags): Choice {
  const url = flags[`${agent}Url`] ?? flags.llmUrl;
  const origin = URL.parse(url ?? '')?.origin;
  const sharedKey = origin === URL.parse(flags.llmUrl ?? '')?.origin ? flags.llmKey : undefined;
  const openAiKey = origin === 'https://api.openai.com' ? process.env.OPENAI_API_KEY : undefined;
  return {
    url,
    model: flags[`${agent}Model`] ?? flags.llmModel,
    key: flags[`${agent}Key`] ?? sharedKey ?? openAiKey,
  };
}

async function findModel(
  agent: Agent,
  flags: AgentFlags,
  { host, lifetime, say, db }: ModelSurroundings,
): Promise<Prepare> {
  const { url, model, key } = choiceOf(agent, flags);
  const limits = limitsOf(agent, flags);
  if (url === undefined) {
    const { findEmbeddedAgent } = await import('../../workers/agent/embedded-agent.ts');
    const { contextTokens, prepare } = await findEmbeddedAgent(host, model ?? DEFAULT_EMBEDDED_MODEL);
    return async () => ({ ...(await prepare()), contextTokens });
  }
  const { ServerConnection } = await import('../../workers/agent/server-connection.ts');
  const { openServerModel } = await import('../../workers/agent/open-server.ts');
  const server = new ServerConnection({ url, key, timeoutSeconds: flags.llmTimeout });
  lifetime.defer(() => server.close());
  const owner = flags[`${agent}Url`] ? agent : 'llm';
  const opened = await openServerModel(
    server,
    {
      model,
      flags: { url: `--${owner}-url`, model: `--${flags[`${agent}Model`] ? agent : owner}-model` },
      concurrency: limits.concurrency,
      pace: db && paceOf(db, `${server.address} ${model ?? ''}`, limits),
      timeoutSeconds: flags.llmTimeout,
    },
    { signal: lifetime.signal, say },
  );
  const contexts = [opened.contextTokens, flags.llmContext].filter((tokens) => typeof tokens === 'number');
  return async () => ({ ...opened, contextTokens: contexts.length > 0 ? Math.min(...contexts) : null });
}
