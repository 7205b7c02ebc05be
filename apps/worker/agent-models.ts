import { basename, resolve } from 'node:path';
import { estimateTokens } from '../../core/disclosure/tokens.ts';
import type { Agent } from '../../core/judgment/judgment.ts';
import { servedAs } from '../../core/panel/agent-names.ts';
import { PROFILES } from '../../core/setup.ts';
import type { Database, Queries } from '../../db/database.ts';
import { SharedGate } from '../../db/queue/gates.ts';
import { recordedPrecisions } from '../../db/runs/setups.ts';
import { storeTokenPrices } from '../../db/spending/limits.ts';
import type { ProbeAccount } from '../../workers/clients/llm/meter.ts';
import type { AgentModel } from '../../workers/clients/llm/open-server.ts';
import type { Pace } from '../../workers/clients/llm/server-agent.ts';
import type { ServerConnection } from '../../workers/clients/llm/server-connection.ts';
import type { ModelHost } from '../../workers/inference/model-host.ts';
import { taskName } from '../../workers/stages/agent/inputs.ts';
import { ASSUMED_CONTEXT } from '../../workers/stages/host.ts';
import type { Lifetime } from '../runtime/lifetime.ts';
import {
  type AgentSettings,
  DEFAULT_EMBEDDED_MODEL,
  ownSetting,
  type QuestionSettings,
} from '../runtime/settings/models.ts';
import { type PaymentSettings, tokenPricesOf } from '../runtime/settings/spending.ts';

/** Beside the text, for the prompt and the reply. */
const FRAME_TOKENS = 1024;
const WAIT_SECONDS = 300;

export interface ModelSurroundings {
  host: ModelHost;
  lifetime: Lifetime;
  say(line: string): void;
  /** Holds the limits and the terms that all hosts share. */
  db?: Database;
  /** This process will ask no question, so terms in the record need no probe call. */
  trustsTerms?: boolean;
  /** Told why a server is being waited for. */
  onWait?(cause: string): void;
}

/** A worker has no settings for questions, and must be ready for any. */
type ServerOptions = AgentSettings &
  Partial<QuestionSettings> &
  PaymentSettings & { blockedAfter?: number; probes?: ProbeAccount };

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
  settings: ServerOptions,
  surroundings: ModelSurroundings,
): Promise<() => Promise<Record<Name, AgentModel>>> {
  const keyOf = (agent: Agent): string =>
    JSON.stringify([choiceOf(agent, settings), limitsOf(agent, settings)]);
  const found = new Map<string, Prepare>();
  for (const agent of agents) {
    if (!found.has(keyOf(agent))) found.set(keyOf(agent), await findModel(agent, settings, surroundings));
  }
  return async () => {
    const prepared = new Map<string, AgentModel>();
    for (const [key, prepare] of found) prepared.set(key, await prepare());
    const entries = agents.map((agent) => [agent, prepared.get(keyOf(agent))]);
    return Object.fromEntries(entries);
  };
}

function limitsOf(agent: Agent, settings: AgentSettings): Limits {
  return {
    concurrency: ownSetting(settings, agent, 'Concurrency') ?? settings.llmConcurrency,
    rpm: ownSetting(settings, agent, 'Rpm') ?? settings.llmRpm,
    tpm: ownSetting(settings, agent, 'Tpm') ?? settings.llmTpm,
  };
}

/** A request counts as its prompt and the longest reply, as hosted services count it. */
function paceOf(
  db: Queries,
  endpoint: string,
  { rpm, tpm }: Limits,
  stopping: AbortSignal,
): Pace | undefined {
  if (rpm === undefined && tpm === undefined) return undefined;
  const requests = rpm === undefined ? null : new SharedGate(db, `requests ${endpoint}`, rpm / 60);
  const tokens = tpm === undefined ? null : new SharedGate(db, `tokens ${endpoint}`, tpm / 60);
  return async (prompt, replyTokens, dropping) => {
    const signal = AbortSignal.any([stopping, dropping]);
    await tokens?.turn(signal, estimateTokens(prompt) + replyTokens);
    await requests?.turn(signal);
  };
}

/** The role under which workers serve an agent. */
export function roleOf(agent: Agent): string {
  return taskName(servedAs(agent));
}

/** A key goes only to the server that it was given for. */
export function choiceOf(agent: Agent, settings: AgentSettings): Choice {
  const url = ownSetting(settings, agent, 'Url') ?? settings.llmUrl;
  const origin = URL.parse(url ?? '')?.origin;
  const sharedKey = origin === URL.parse(settings.llmUrl ?? '')?.origin ? settings.llmKey : undefined;
  const openAiKey = origin === 'https://api.openai.com' ? process.env.OPENAI_API_KEY : undefined;
  return {
    url,
    model: ownSetting(settings, agent, 'Model') ?? settings.llmModel,
    key: ownSetting(settings, agent, 'Key') ?? sharedKey ?? openAiKey,
  };
}

/** What a spec may call the model that a user named: a folder goes by its last part, and Ollama adds a tag. */
export function specNamesOf(model: string): string[] {
  return [model, model.replace(/@.*/, ''), basename(resolve(model)), `${model}:latest`];
}

/** The flags that set the agent's address and model, for messages. */
export function flagsOf(agent: Agent, settings: AgentSettings): { url: string; model: string } {
  const owner = ownSetting(settings, agent, 'Url') ? agent : 'llm';
  return { url: `--${owner}-url`, model: `--${ownSetting(settings, agent, 'Model') ? agent : owner}-model` };
}

async function connectTo(agent: Agent, settings: AgentSettings): Promise<ServerConnection> {
  const { ServerConnection } = await import('../../workers/clients/llm/server-connection.ts');
  const { url = '', key } = choiceOf(agent, settings);
  return new ServerConnection({ url, key, timeoutSeconds: settings.llmTimeout });
}

/** For what is asked of an agent's server without calling its model. */
export async function withServer<T>(
  agent: Agent,
  settings: AgentSettings,
  use: (server: ServerConnection) => Promise<T>,
): Promise<T> {
  const server = await connectTo(agent, settings);
  return use(server).finally(() => server.close());
}

async function findModel(
  agent: Agent,
  settings: ServerOptions,
  { host, lifetime, say, db, trustsTerms, onWait }: ModelSurroundings,
): Promise<Prepare> {
  const { url, model } = choiceOf(agent, settings);
  const limits = limitsOf(agent, settings);
  if (url === undefined) {
    const { findEmbeddedAgent } = await import('../../workers/stages/agent/embedded-agent.ts');
    const { budget } = PROFILES[settings.profile ?? 'default'];
    const { contextTokens, prepare } = await findEmbeddedAgent(host, model ?? DEFAULT_EMBEDDED_MODEL, {
      textTokens: settings.maxInputTokens ?? budget?.embedded ?? Number.POSITIVE_INFINITY,
      recorded: db && ((spec) => recordedPrecisions(db, spec)),
    });
    return async () => ({ ...(await prepare()), contextTokens });
  }
  const { openServerModel } = await import('../../workers/clients/llm/open-server.ts');
  const { Meter } = await import('../../workers/clients/llm/meter.ts');
  const server = await connectTo(agent, settings);
  lifetime.defer(() => server.close());
  const budget = settings.maxInputTokens ?? (settings.profile && PROFILES[settings.profile].budget?.server);
  const use = trustsTerms ? 'trust' : 'check';
  let told = '';
  const opened = await openServerModel(
    server,
    {
      model,
      flags: flagsOf(agent, settings),
      concurrency: limits.concurrency,
      wantedTokens: budget ? budget + FRAME_TOKENS : ASSUMED_CONTEXT,
      declaredTokens: settings.llmContext,
      pace: db && paceOf(db, `${server.address} ${model ?? ''}`, limits, lifetime.signal),
      meterFor:
        db &&
        (async ({ name }) => {
          const prices = tokenPricesOf(settings, agent);
          if (prices) await storeTokenPrices(db, name, prices);
          const meter = new Meter(db, name, settings.probes);
          lifetime.defer(() => meter.close());
          return meter;
        }),
      stored: db && { db, use: settings.llmNewTerms ? 'replace' : use },
    },
    {
      signal: lifetime.signal,
      seconds: settings.blockedAfter ?? WAIT_SECONDS,
      onWait(cause) {
        if (onWait) onWait(cause);
        else if (cause !== told) say(`Waiting for ${cause}`);
        told = cause;
      },
    },
  );
  return async () => opened;
}
