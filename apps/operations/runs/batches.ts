import { explain, InputError } from '../../../core/errors.ts';
import type { Agent } from '../../../core/judgment/judgment.ts';
import { ADDED } from '../../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import type { Queries } from '../../../db/database.ts';
import { findRun } from '../../../db/runs/runs.ts';
import { listBatches } from '../../../db/spending/batches.ts';
import type { BatchApi } from '../../../workers/clients/llm/batch-api.ts';
import type { AgentSettings } from '../../runtime/settings/models.ts';
import { choiceOf, flagsOf, withServer } from '../../worker/agent-models.ts';

/** Refuses `--batch` where a model is not on a server that has the API, before any call is paid for. */
export async function requireBatchApi(
  agents: Agent[],
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<void> {
  const servers = new Map(agents.map((agent) => [choiceOf(agent, settings).url, agent]));
  if (servers.has(undefined))
    throw new InputError(
      '--batch needs a model server that has a batch API; give its address with --llm-url.',
    );
  for (const agent of servers.values())
    await withBatchApi(agent, settings, signal, (api) => api.require(flagsOf(agent, settings)));
}

/**
 * Tells the provider at once, as there may be no worker to do so. Gives a sentence for each run that has batches.
 * A key goes only to the server that it was given for.
 */
export async function cancelBatches(
  db: Queries,
  names: string[],
  settings: AgentSettings,
  signal: AbortSignal,
): Promise<string[]> {
  const sentences = new Set<string>();
  for (const name of names) {
    for (const batch of await listBatches(db, { run: (await findRun(db, name)).id })) {
      const { id, address, inputFile, providerId } = batch;
      if (!batch.isCancelled || inputFile === null) continue;
      const isAt = (agent: Agent): boolean =>
        URL.parse(choiceOf(agent, settings).url ?? '')?.origin === new URL(address).origin;
      const agent = [ADDED, ...PAPER_AGENTS].find(isAt);
      const given = agent ? settings : { ...settings, llmUrl: address, llmKey: undefined };
      const sentence = await withBatchApi(agent ?? ADDED, given, signal, async (api) => {
        const found = providerId ?? (await api.find(id, inputFile));
        if (found) await api.cancelIfOpen(await api.retrieve(found));
      }).then(
        () =>
          `The provider is told to cancel the batches of ${name}. The next worker or run stores what they had answered.`,
        (error: unknown) =>
          `A batch of ${name} could not be cancelled from here (${explain(error)}). A worker will cancel it, or run this again with --llm-url and the key.`,
      );
      sentences.add(sentence);
    }
  }
  return [...sentences];
}

async function withBatchApi(
  agent: Agent,
  settings: AgentSettings,
  signal: AbortSignal,
  use: (api: BatchApi) => Promise<void>,
): Promise<void> {
  const { BatchApi } = await import('../../../workers/clients/llm/batch-api.ts');
  await withServer(agent, settings, (server) => use(new BatchApi(server, signal)));
}
