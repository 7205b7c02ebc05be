import { InputError, OutageError } from '../../core/errors.ts';
import { AGENTS, type Agent } from '../../core/judgment/judgment.ts';
import type { Stage } from '../../core/stage.ts';
import { pause } from '../../workers/queue/repeat.ts';
import type { WorkerFlags } from '../cli/worker.ts';
import type { Session } from '../runtime/connections.ts';
import { choiceOf } from './agent-models.ts';
import { type HostModels, prepareModels } from './host-models.ts';
import { startRoles } from './roles.ts';

const ASK_AGAIN_MS = 5000;

/** Starts the roles of a long-running process. They drain, up to the deadline, when the process is stopped. */
export async function serveRoles(session: Session, stages: Stage[], flags: WorkerFlags): Promise<void> {
  const { pipeline, lifetime, progress } = session;
  const finbert = flags.finbert && stages.includes('finbert');
  const models = await whenReachable(session, () =>
    prepareModels(session, { ...flags, finbert }, agentsFor(stages, flags)),
  );
  progress.stop();
  if (!models.tone.finbert && stages.every((stage) => stage === 'finbert'))
    throw new InputError(`this worker has no FinBERT to serve: ${models.tone.missing}`);
  const roles = await startRoles({ ...pipeline, resident: true }, stages, models, flags);
  lifetime.defer(() => roles.stop(flags.drain * 1000));
  const served = stages.filter((stage) => stage !== 'finbert' || models.tone.finbert);
  pipeline.log.info({ roles: served }, 'worker ready');
}

/** A preprocess worker that is told the pool's models also cuts texts by their tokenizers. */
function agentsFor(stages: Stage[], flags: WorkerFlags): Agent[] {
  return AGENTS.filter((agent) => {
    const { url, model } = choiceOf(agent, flags);
    return stages.includes(`agent:${agent}`) || (stages.includes('preprocess') && (url ?? model));
  });
}

/** A worker often starts before its model server does. */
async function whenReachable(
  { pipeline, lifetime }: Session,
  prepare: () => Promise<HostModels>,
): Promise<HostModels> {
  for (let told = ''; ; await pause(ASK_AGAIN_MS, lifetime.signal)) {
    lifetime.signal.throwIfAborted();
    try {
      return await prepare();
    } catch (error) {
      if (!(error instanceof OutageError)) throw error;
      if (error.message !== told) pipeline.log.warn({ cause: error.message }, 'waiting for the model');
      told = error.message;
    }
  }
}
