import type { Agent, Panel } from '../../core/judgment/judgment.ts';
import type { AgentModel } from '../../workers/clients/llm/open-server.ts';
import type { AgentFlags } from '../cli/agent-flags.ts';
import type { LocalModelFlags } from '../cli/local-model-flags.ts';
import type { Session } from '../runtime/connections.ts';
import { createModelHost } from '../runtime/model-host.ts';
import { findAgentModels, type ModelSurroundings } from './agent-models.ts';
import { type FinbertChoice, type FinbertFlags, findFinbertModel } from './finbert-model.ts';

export type ModelFlags = AgentFlags & FinbertFlags & LocalModelFlags;

/** The models that this process can call. */
export interface HostModels {
  agents: Partial<Panel<AgentModel>>;
  tone: FinbertChoice;
}

/** Checks every model's name and address first, and only then downloads and builds. */
export async function prepareModels(
  { pipeline, lifetime, progress }: Session,
  flags: ModelFlags,
  agents: readonly Agent[],
  how: Pick<ModelSurroundings, 'trustsTerms' | 'onWait'> = {},
): Promise<HostModels> {
  const host = createModelHost(flags, progress, lifetime.signal);
  lifetime.defer(() => host.close());
  const surroundings = {
    host,
    lifetime,
    db: pipeline.db,
    say: (line: string): void => progress.say(line),
    ...how,
  };
  const prepareAgents = await findAgentModels(agents, flags, surroundings);
  const prepareFinbert = await findFinbertModel(flags, surroundings);
  return { agents: await prepareAgents(), tone: await prepareFinbert() };
}
