import { OutageError, rootCauseOf } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { AGENTS } from '../../../core/judgment/judgment.ts';
import { STAGES } from '../../../core/stage.ts';
import { loadProgress } from '../../../db/runs/run-progress.ts';
import { ATTENDANCE_SECONDS, attendRun, findImportedRun, type Run } from '../../../db/runs/runs.ts';
import { repeat } from '../../../workers/repeat.ts';
import type { RunFlags } from '../../cli/run.ts';
import type { Session } from '../../runtime/connections.ts';
import { choiceOf } from '../../worker/agent-models.ts';
import type { HostModels } from '../../worker/host-models.ts';
import { startRoles } from '../../worker/roles.ts';
import { describeSetup, type Frozen, freezeForWorkers, freezeHere } from '../models/choose-models.ts';
import type { Prompts } from '../models/freeze-setup.ts';
import { followRun } from './follow-run.ts';
import { loadRequested, openRequested, type RunRequest } from './open-run.ts';

export interface Scored {
  run: Run;
  /** Why the run could not go on, if it could not. */
  blocked: string | null;
}

/** Freezes the set-up, opens or resumes the run, and sees it through. Its work stops when this command does. */
export async function score(
  session: Session,
  flags: RunFlags,
  prompts: Prompts,
  order: RunRequest,
): Promise<Scored> {
  const request = requestKey(flags, prompts, order);
  const earlier = (order.earlierInputs ?? []).map((inputs) =>
    requestKey(flags, prompts, { ...order, inputs }),
  );
  const finished = await findFinished(session, [request, ...earlier]);
  let chosen: { frozen: Frozen; models?: HostModels };
  try {
    chosen = flags.workers
      ? await freezeHere(session, flags, prompts, finished !== undefined)
      : { frozen: await freezeForWorkers(session, flags, prompts) };
  } catch (error) {
    // A finished run needs no model, so its results can be written again after its server has gone.
    if (!finished || !(error instanceof OutageError)) throw error;
    session.progress.say(`Using the stored answers of this finished run: ${error.message}`);
    return { run: finished, blocked: null };
  }
  session.progress.say(await describeSetup(session.pipeline.db, chosen.frozen.setup));
  const run = await openRequested(session.pipeline.db, chosen.frozen, { ...order, request }, true);
  return { run, blocked: await seeThrough(session, flags, run, order, chosen.models) };
}

async function seeThrough(
  session: Session,
  flags: RunFlags,
  run: Run,
  order: RunRequest,
  models: HostModels | undefined,
): Promise<string | null> {
  const { pipeline, progress } = session;
  const { db, log } = pipeline;
  const onError = (error: unknown): void => log.debug({ cause: rootCauseOf(error) }, 'cannot renew the run');
  const stages = STAGES.filter(
    (stage) => (stage !== 'ingest' || run.kind === 'backfill') && (stage !== 'prices' || run.pricing),
  );
  const workers = models && (await startRoles(pipeline, stages, models, flags));
  const leaving = new AbortController();
  const attending = repeat(2000, leaving.signal, () => attendRun(db, run.id, ATTENDANCE_SECONDS), onError);
  let blocked: string | null = null;
  try {
    const filled = await loadRequested(pipeline, run, order);
    const embedded = AGENTS.some((agent) => models?.agents[agent]?.spec.server === 'embedded');
    blocked = await followRun(session, filled, flags, embedded);
    return blocked;
  } finally {
    progress.stop();
    if (workers && session.lifetime.signal.aborted)
      progress.say('Stopping once the calls in flight are stored. Press Ctrl-C again to drop them.');
    await workers?.stop(blocked ? 0 : undefined);
    leaving.abort();
    await attending;
    await attendRun(db, run.id, 0).catch(onError);
  }
}

async function findFinished({ pipeline: { db } }: Session, requests: string[]): Promise<Run | undefined> {
  const run = await findImportedRun(db, ...requests);
  return run && !run.filingRules && (await loadProgress(db, run)).queues.length === 0 ? run : undefined;
}

function requestKey(flags: RunFlags, prompts: Prompts, { kind, name, inputs, pricing }: RunRequest): string {
  const { profile, maxInputTokens, llmContext, precision, finbert, finbertModel } = flags;
  const models = AGENTS.map((agent) => ({ ...choiceOf(agent, flags), key: undefined }));
  const settings = [profile, maxInputTokens, llmContext, precision, finbert && finbertModel];
  if (flags.mask) settings.push('mask');
  return hashOfValue([kind, name, inputs, pricing, prompts, models, settings]);
}
