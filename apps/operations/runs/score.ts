import { OutageError, rootCauseOf } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import type { Target } from '../../../core/market/target.ts';
import { agentsIn } from '../../../core/panel/panel.ts';
import { ATTENDANCE_SECONDS, attendRun, findImportedRun, type Run } from '../../../db/runs/runs.ts';
import { repeat } from '../../../workers/repeat.ts';
import type { Session } from '../../runtime/connections.ts';
import type { ModelSettings } from '../../runtime/settings/models.ts';
import type { FollowSettings } from '../../runtime/settings/runs.ts';
import { choiceOf } from '../../worker/agent-models.ts';
import type { HostModels } from '../../worker/host-models.ts';
import { EVERY_ROLE, startRoles } from '../../worker/roles.ts';
import { describeSetup, type Frozen, freezeForWorkers, loadAndFreeze } from '../models/choose-models.ts';
import type { Prompts } from '../models/freeze-setup.ts';
import { followRun } from './follow-run.ts';
import { findNamedRun } from './named-run.ts';
import { loadRequested, openRequested, type RunRequest } from './open-run.ts';
import { placeRun, type RequestOptions } from './request.ts';
import { probeAccountOf } from './spending.ts';
import { hasNothingLeft, progressOf } from './status.ts';

export type ScoreOptions = RequestOptions & ModelSettings & FollowSettings;

export interface Scored {
  run: Run;
  /** Why the run could not go on, if it could not. */
  blocked: string | null;
}

/** Freezes the set-up, opens or resumes the run, and sees it through. Its work stops when this command does. */
export async function score(
  session: Session,
  options: ScoreOptions,
  prompts: Prompts,
  request: RunRequest,
): Promise<Scored> {
  const key = requestKey(options, prompts, request);
  const earlier = (request.earlierInputs ?? []).map((inputs) =>
    requestKey(options, prompts, { ...request, inputs }),
  );
  const finished = await findFinished(session, [key, ...earlier], request.target);
  const { db } = session.pipeline;
  const named = await findNamedRun(db, request, { ...options, worksHere: options.workers }, prompts);
  const resumed = named ?? (await findImportedRun(db, [key], request.target));
  const paying = { ...options, probes: await probeAccountOf(db, options, resumed) };
  let chosen: { frozen: Frozen; models?: HostModels };
  try {
    chosen = options.workers
      ? await loadAndFreeze(session, paying, prompts, finished !== undefined)
      : { frozen: await freezeForWorkers(session, paying, prompts) };
  } catch (error) {
    // A finished run needs no model, so its results can be written again after its server has gone.
    if (!finished || !(error instanceof OutageError)) throw error;
    session.progress.say(`Using the stored answers of this finished run: ${error.message}`);
    return { run: finished, blocked: null };
  }
  session.progress.say(await describeSetup(db, chosen.frozen.setup));
  const run = await openRequested(db, chosen.frozen, { ...request, request: key, payment: paying }, true);
  return { run, blocked: await seeThrough(session, options, run, request, chosen.models) };
}

/** Leaves the run to the workers, who go on with it whether or not it is followed. */
export async function submit(
  session: Session,
  options: ScoreOptions,
  prompts: Prompts,
  request: RunRequest,
  follows: boolean,
): Promise<Scored> {
  const { pipeline, progress } = session;
  const resumed = await findNamedRun(pipeline.db, request, options, prompts);
  const paying = { ...options, probes: await probeAccountOf(pipeline.db, options, resumed) };
  const frozen = await freezeForWorkers(session, paying, prompts);
  progress.say(await describeSetup(pipeline.db, frozen.setup));
  const run = await placeRun(session, frozen, { ...request, payment: paying });
  if (!follows) return { run, blocked: null };
  progress.say(`Following ${run.name}. After Ctrl-C the workers go on with it.`);
  return { run, blocked: await followRun(session, run, options, false) };
}

async function seeThrough(
  session: Session,
  options: ScoreOptions,
  run: Run,
  request: RunRequest,
  models: HostModels | undefined,
): Promise<string | null> {
  const { pipeline, progress } = session;
  const { db, log } = pipeline;
  const onError = (error: unknown): void => log.debug({ cause: rootCauseOf(error) }, 'cannot renew the run');
  const stages = EVERY_ROLE.filter(
    (stage) => (stage !== 'ingest' || run.kind === 'backfill') && (stage !== 'prices' || run.pricing),
  );
  const startWorkers = async () => models && (await startRoles(pipeline, stages, models, options));
  // Workers open many connections, so a run that has all its rows first sees whether anything is left.
  let workers = run.imported && !run.filingRules ? undefined : await startWorkers();
  const leaving = new AbortController();
  const attending = repeat(2000, leaving.signal, () => attendRun(db, run.id, ATTENDANCE_SECONDS), onError);
  let blocked: string | null = null;
  try {
    const filled = await loadRequested(pipeline, run, request);
    if (!workers && hasNothingLeft(await progressOf(db, filled))) return null;
    workers ??= await startWorkers();
    const embedded = Object.values(models?.agents ?? {}).some(({ spec }) => spec.server === 'embedded');
    blocked = await followRun(session, filled, options, embedded);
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

async function findFinished(
  { pipeline: { db } }: Session,
  requests: string[],
  target: Target,
): Promise<Run | undefined> {
  const run = await findImportedRun(db, requests, target);
  return run && !run.filingRules && (await progressOf(db, run)).queues.length === 0 ? run : undefined;
}

function requestKey(
  options: ScoreOptions,
  prompts: Prompts,
  { kind, name, inputs, pricing }: RunRequest,
): string {
  const { profile, maxInputTokens, llmContext, precision, finbert, finbertModel } = options;
  const models = agentsIn(prompts).map((agent) => ({ ...choiceOf(agent, options), key: undefined }));
  const settings = [profile, maxInputTokens, llmContext, precision, finbert && finbertModel];
  if (options.mask) settings.push('mask');
  return hashOfValue([kind, name, inputs, pricing, prompts, models, settings]);
}
