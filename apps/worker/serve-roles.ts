import { randomUUID } from 'node:crypto';
import { InputError, OutageError, rootCauseOf } from '../../core/errors.ts';
import type { Agent } from '../../core/judgment/judgment.ts';
import { ADDED } from '../../core/panel/agent-names.ts';
import { PAPER_AGENTS } from '../../core/panel/panel.ts';
import { announceWorker, covers, LOADING, retireWorker, STARTING, thisHost } from '../../db/queue/workers.ts';
import { repeat, retrying } from '../../workers/repeat.ts';
import type { Session } from '../runtime/connections.ts';
import { type AgentSettings, ownSetting } from '../runtime/settings/models.ts';
import type { WorkerSettings } from '../runtime/settings/services.ts';
import { choiceOf } from './agent-models.ts';
import { type HostModels, prepareModels } from './host-models.ts';
import { startRoles } from './roles.ts';

const ASK_AGAIN_MS = 5000;
const ANNOUNCE_EVERY_MS = 1000;

/** Starts the roles of a long-running process. They drain when the process is stopped. */
export async function serveRoles(session: Session, roles: string[], settings: WorkerSettings): Promise<void> {
  const { pipeline, lifetime, progress } = session;
  const finbert = settings.finbert && roles.includes('finbert');
  const models = await whenReachable(session, roles, (onWait) =>
    prepareModels(session, { ...settings, finbert }, agentsFor(roles, settings), { onWait }),
  );
  progress.stop();
  if (!models.tone.finbert && roles.every((stage) => stage === 'finbert'))
    throw new InputError(`this worker has no FinBERT to serve: ${models.tone.missing}`);
  const running = await startRoles({ ...pipeline, resident: true }, roles, models, settings);
  lifetime.defer(() => running.stop(settings.drain && settings.drain * 1000));
  const served = roles.filter((stage) => stage !== 'finbert' || models.tone.finbert);
  pipeline.log.info({ roles: served }, 'worker ready');
}

/** A preprocess worker that is told the pool's models also cuts texts by their tokenizers. */
export function agentsFor(roles: string[], settings: AgentSettings): Agent[] {
  const offered = hasSharedModel(settings) || roles.includes(`agent:${ADDED}`) ? [ADDED] : [];
  return [...PAPER_AGENTS, ...offered].filter((agent) => {
    const { url, model } = choiceOf(agent, settings);
    return (
      roles.some((role) => covers(role, `agent:${agent}`)) || (roles.includes('preprocess') && (url ?? model))
    );
  });
}

/** Where each of the three has a choice of its own, `--llm-url` or `--llm-model` may only be the other half of that. */
function hasSharedModel(settings: AgentSettings): boolean {
  const hasOwn = (agent: Agent, key: 'Url' | 'Model'): boolean =>
    ownSetting(settings, agent, key) !== undefined;
  if (PAPER_AGENTS.some((agent) => !hasOwn(agent, 'Url') && !hasOwn(agent, 'Model'))) return true;
  const { llmUrl, llmModel } = settings;
  return Boolean(llmUrl && (llmModel || PAPER_AGENTS.every((agent) => hasOwn(agent, 'Url'))));
}

/** A worker often starts before its model server does. Meanwhile it tells the record what it waits on. */
async function whenReachable(
  { pipeline: { db, log }, lifetime }: Session,
  roles: string[],
  prepare: (onWait: (cause: string) => void) => Promise<HostModels>,
): Promise<HostModels> {
  const worker = { queue: STARTING, host: thisHost(), resident: true, offer: null, rate: 0, outage: LOADING };
  const rows = roles.map((stage) => ({ id: randomUUID(), stage }));
  const onWait = (cause: string): void => {
    if (cause !== worker.outage) log.warn({ cause }, 'waiting for the model');
    worker.outage = cause;
  };
  const onError = (error: unknown): void =>
    log.warn({ cause: rootCauseOf(error) }, 'cannot reach the database');
  const started = new AbortController();
  const announce = (): Promise<void> =>
    announceWorker(
      db,
      rows.map((row) => ({ ...worker, ...row })),
    );
  const announcing = repeat(ANNOUNCE_EVERY_MS, started.signal, announce, onError);
  try {
    return await retrying(
      lifetime.signal,
      () => prepare(onWait),
      (error) => {
        if (!(error instanceof OutageError)) return undefined;
        onWait(error.message);
        return ASK_AGAIN_MS;
      },
    );
  } finally {
    started.abort();
    await announcing;
    await retireWorker(db, ...rows.map(({ id }) => id)).catch(onError);
  }
}
