import { messageOf, OutageError, rootCauseOf } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import { AGENTS } from '../../core/judgment/judgment.ts';
import type { RunFacts } from '../../core/report/run-facts.ts';
import type { Setup } from '../../core/setup.ts';
import { loadProgress } from '../../db/run-progress.ts';
import { ATTENDANCE_SECONDS, attendRun, findImportedRun, openRun, type Run } from '../../db/runs.ts';
import { storeFinbert, storeSetup } from '../../db/setups.ts';
import { retryFailedTasks } from '../../db/tasks.ts';
import { repeat } from '../../workers/queue/repeat.ts';
import type { RunFlags } from '../cli/run.ts';
import type { Session } from '../runtime/connections.ts';
import { createModelHost } from '../runtime/model-host.ts';
import { choiceOf, findAgentModels } from '../worker/agent-models.ts';
import { findFinbertModel } from '../worker/finbert-model.ts';
import { type Models, startAllRoles } from '../worker/roles.ts';
import { followRun } from './follow-run.ts';
import { freezeSetup, type Prompts } from './freeze-setup.ts';

const DRAIN_MS = 3000;

export interface Scoring extends Session {
  flags: RunFlags;
  prompts: Prompts;
  /** A hash of all that decides the run's rows. */
  inputs: string;
  /** Makes the rows members of the run. */
  load(run: Run): Promise<void>;
}

export type Scored = Pick<RunFacts, 'setup' | 'finbert' | 'incomplete'> & { run: Run };

/** Freezes the set-up, opens or resumes its run, and sees the run's tasks through. */
export async function score(scoring: Scoring): Promise<Scored> {
  const { flags, prompts, inputs, pipeline, lifetime, progress } = scoring;
  const { db } = pipeline;
  const host = createModelHost(flags, progress, lifetime.signal);
  lifetime.defer(() => host.close());
  const surroundings = { host, lifetime, say: (line: string): void => progress.say(line) };

  let prepareAgents: Awaited<ReturnType<typeof findAgentModels>>;
  try {
    prepareAgents = await findAgentModels(flags, surroundings);
  } catch (error) {
    return replay(scoring, error);
  }
  const prepareFinbert = await findFinbertModel(flags, surroundings);
  const agents = await prepareAgents();
  const setup = freezeSetup(flags, prompts, agents);
  const { finbert, missing } = await prepareFinbert();
  progress.say(describe(setup));

  const run = await openRun(db, {
    inputs,
    request: requestKey(scoring),
    setup: await storeSetup(db, setup),
    finbert: finbert && (await storeFinbert(db, finbert.spec)),
  });
  const incomplete = await seeThrough(scoring, run, { agents, finbert });
  return { run, setup, incomplete, finbert: finbert ? { model: finbert.spec } : { missing } };
}

async function seeThrough(scoring: Scoring, run: Run, models: Models): Promise<string | null> {
  const { flags, pipeline, lifetime, progress } = scoring;
  const { db, log } = pipeline;
  const onError = (error: unknown): void => log.debug({ cause: rootCauseOf(error) }, 'cannot renew the run');
  await retryFailedTasks(db, run.id);
  const leaving = new AbortController();
  const attending = repeat(2000, leaving.signal, () => attendRun(db, run.id, ATTENDANCE_SECONDS), onError);
  const workers = flags.workers ? await startAllRoles(pipeline, models) : undefined;
  try {
    if (!run.imported) await scoring.load(run);
    return await followRun(run, {
      db,
      progress,
      signal: lifetime.signal,
      blockedAfterSeconds: flags.blockedAfter,
      embedded: flags.workers && AGENTS.some((agent) => models.agents[agent].spec.server === 'embedded'),
    });
  } finally {
    progress.stop();
    leaving.abort();
    await workers?.stop(DRAIN_MS);
    await attending;
    await attendRun(db, run.id, 0).catch(onError);
  }
}

/** A finished run needs no model, so its results can be written again after its server has gone. */
async function replay(scoring: Scoring, error: unknown): Promise<Scored> {
  const { db, specs } = scoring.pipeline;
  const run = error instanceof OutageError && (await findImportedRun(db, requestKey(scoring)));
  if (!run || (await loadProgress(db, run)).queues.length > 0) throw error;
  scoring.progress.say(`Using the stored answers of this finished run: ${messageOf(error)}`);
  const finbert = run.finbert
    ? { model: await specs.finbert(db, run.finbert) }
    : { missing: 'this run was scored without it.' };
  return { run, setup: await specs.setup(db, run.setup), finbert, incomplete: null };
}

function requestKey({ flags, inputs, prompts }: Scoring): string {
  const { profile, maxInputTokens, llmContext, precision, finbert, finbertModel } = flags;
  const models = AGENTS.map((agent) => ({ ...choiceOf(agent, flags), key: undefined }));
  return hashOfValue([
    inputs,
    prompts,
    models,
    profile,
    maxInputTokens,
    llmContext,
    precision,
    finbert && finbertModel,
  ]);
}

function describe({ agents, budget, profile }: Setup): string {
  const models = AGENTS.map((agent) => {
    const { name, server, precision } = agents[agent].model;
    return `${name} (${[server === 'other' ? 'server' : server, precision].filter(Boolean).join(', ')})`;
  });
  return `Agents: ${[...new Set(models)].join(', ')}; ${profile} profile; up to ${budget.toLocaleString('en-US')} tokens of each text.`;
}
