import { type Agent, byAgent, type Panel } from '../../core/judgment/judgment.ts';
import type { AgentModel } from '../../workers/agent/open-server.ts';
import type { ModelHost } from '../../workers/inference/model-host.ts';
import { type AgentFlags, DEFAULT_EMBEDDED_MODEL } from '../cli/agent-flags.ts';
import type { Lifetime } from '../runtime/lifetime.ts';

// One disclosure fills the cores.
const EMBEDDED_CONCURRENCY = 1;

export interface ModelSurroundings {
  host: ModelHost;
  lifetime: Lifetime;
  say(line: string): void;
}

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
export async function findAgentModels(
  flags: AgentFlags,
  surroundings: ModelSurroundings,
): Promise<() => Promise<Panel<AgentModel>>> {
  const choices = byAgent((agent) => choiceOf(agent, flags));
  const found = new Map<string, Prepare>();
  for (const [agent, choice] of Object.entries(choices)) {
    const key = JSON.stringify(choice);
    if (!found.has(key)) found.set(key, await findModel(agent as Agent, choice, flags, surroundings));
  }
  return async () => {
    const prepared = new Map<string, AgentModel>();
    for (const [key, prepare] of found) prepared.set(key, await prepare());
    return byAgent((agent) => prepared.get(JSON.stringify(choices[agent])) as AgentModel);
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
  { url, model, key }: Choice,
  flags: AgentFlags,
  { host, lifetime, say }: ModelSurroundings,
): Promise<Prepare> {
  if (url === undefined) {
    const { findEmbeddedAgent } = await import('../../workers/agent/embedded-agent.ts');
    const { contextTokens, prepare } = await findEmbeddedAgent(host, model ?? DEFAULT_EMBEDDED_MODEL);
    return async () => ({ ...(await prepare()), contextTokens, concurrency: EMBEDDED_CONCURRENCY });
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
      concurrency: flags.llmConcurrency,
      timeoutSeconds: flags.llmTimeout,
    },
    { signal: lifetime.signal, say },
  );
  const contexts = [opened.contextTokens, flags.llmContext].filter((tokens) => typeof tokens === 'number');
  return async () => ({ ...opened, contextTokens: contexts.length > 0 ? Math.min(...contexts) : null });
}
