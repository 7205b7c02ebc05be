import { AGENTS } from '../../core/judgment/judgment.ts';
import { printable } from '../../core/report/printable.ts';
import type { Setup } from '../../core/setup.ts';
import type { Stage } from '../../core/stage.ts';
import { haltRuns } from '../../db/runs/runs.ts';
import { abortable } from '../../workers/abortable.ts';
import { agentJob, aggregateJob, finbertJob, preprocessJob } from '../../workers/queue/jobs.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import {
  AGGREGATE_QUEUE,
  agentQueue,
  finbertQueue,
  preprocessQueue,
} from '../../workers/queue/queue-names.ts';
import { Runner, type RunnerHost, type Startable, type Stoppable } from '../../workers/queue/runner.ts';
import { SharedLock } from '../../workers/shared-lock.ts';
import { judgeWith } from '../../workers/stages/agent/judge.ts';
import { aggregate } from '../../workers/stages/aggregate/aggregate.ts';
import { Cleaner } from '../../workers/stages/preprocess/cleaner.ts';
import type { HostModels } from './host-models.ts';
import type { SourceOptions } from './sources.ts';
import { counterFor, offerOf, poolLimit } from './tokenizers.ts';

// Jobs of several tasks: enough to keep the core busy while the database answers, and few sources in memory.
const PREPROCESS_PACE = { concurrency: 6, gatherMs: 40 };
const AGENT_PACE = { gatherMs: 80, aheadMs: 600 };
const AGGREGATE_PACE = { concurrency: 64, gatherMs: 300 };
/** Work that nobody pays for is cheaper to do again than to wait for. */
const UNPAID_DRAIN_MS = 3000;

/** Joins every queue of these stages that this host's models can serve. */
export async function startRoles(
  shared: Pipeline,
  stages: Stage[],
  models: HostModels,
  flags: SourceOptions,
): Promise<Stoppable> {
  const pipeline = { ...shared, turns: new SharedLock() };
  const cleaner = new Cleaner();
  const paid = agentRunner(pipeline, stages, models);
  const runners = [
    ...(stages.includes('aggregate') ? aggregateRunner(pipeline) : []),
    ...paid,
    ...preprocessRunner(pipeline, stages, models, cleaner),
    ...finbertRunner(pipeline, models),
  ];
  if (stages.includes('ingest') || stages.includes('prices')) {
    const { sourceRunners } = await import('./source-roles.ts');
    runners.push(...sourceRunners(pipeline, stages, flags));
  }
  const stop = async (drainMs?: number): Promise<void> => {
    await Promise.all(
      runners.map((runner) => runner.stop(drainMs ?? (paid.includes(runner) ? undefined : UNPAID_DRAIN_MS))),
    );
    await cleaner.close();
  };
  try {
    for (const runner of runners) await runner.start();
  } catch (error) {
    await stop(0);
    throw error;
  }
  return { stop };
}

function aggregateRunner(pipeline: RunnerHost): Startable[] {
  const service = { queue: AGGREGATE_QUEUE, ...AGGREGATE_PACE, handle: aggregate };
  return [new Runner(pipeline, aggregateJob, [{ ...service, stage: 'aggregate' }])];
}

function agentRunner(pipeline: RunnerHost, stages: Stage[], { agents }: HostModels): Startable[] {
  const services = AGENTS.flatMap((agent) => {
    const [stage, model] = [`agent:${agent}` as const, agents[agent]];
    if (!model || !stages.includes(stage)) return [];
    return {
      stage,
      queue: agentQueue(agent, model.spec),
      offer: offerOf(model),
      // Jobs beyond the model's slots are loaded and ready, so that it never waits for the database.
      concurrency: model.concurrency * 2,
      ...AGENT_PACE,
      silence: model.silence,
      handle: judgeWith(model.ask, (task, cause) => haltRuns(pipeline.db, task, printable(cause))),
    };
  });
  return services.length > 0 ? [new Runner(pipeline, agentJob, services)] : [];
}

/** A text that must be cut by a model's own tokenizer is cut wherever that model can be reached. */
function preprocessRunner(
  pipeline: RunnerHost,
  stages: Stage[],
  { agents }: HostModels,
  cleaner: Cleaner,
): Startable[] {
  const models = Object.values(agents);
  const pools: Setup['tokenizers'][] = [];
  if (stages.includes('preprocess')) pools.push(['estimate']);
  if (models.length > 0) {
    const { tokenizers } = poolLimit(models.map(offerOf));
    if (!isEstimate(tokenizers)) pools.push(tokenizers);
  }
  if (pools.length === 0) return [];
  return [
    new Runner(
      pipeline,
      preprocessJob,
      pools.map((tokenizers) => ({
        stage: 'preprocess',
        queue: preprocessQueue(tokenizers),
        ...PREPROCESS_PACE,
        handle: (input, signal) =>
          abortable(
            cleaner.read(input, isEstimate(tokenizers) ? null : counterFor(tokenizers, models)),
            signal,
          ),
      })),
    ),
  ];
}

function isEstimate(tokenizers: Setup['tokenizers']): boolean {
  return tokenizers.every((tokenizer) => tokenizer === 'estimate');
}

function finbertRunner(pipeline: RunnerHost, { tone: { finbert } }: HostModels): Startable[] {
  if (!finbert) return [];
  return [
    new Runner(pipeline, finbertJob, [
      {
        stage: 'finbert',
        queue: finbertQueue(finbert.spec),
        offer: { spec: finbert.spec, contextTokens: null, hasTokenizer: false, device: finbert.device },
        concurrency: finbert.concurrency,
        handle: async ({ untoned }, signal) =>
          untoned && finbert.score(untoned.sentences, signal, untoned.known),
      },
    ]),
  ];
}
