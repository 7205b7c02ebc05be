import { setImmediate } from 'node:timers/promises';
import pLimit from 'p-limit';
import { AGENTS } from '../../core/judgment/judgment.ts';
import type { Setup } from '../../core/setup.ts';
import type { Stage } from '../../core/stage.ts';
import { judgeWith } from '../../workers/agent/judge.ts';
import { aggregate } from '../../workers/aggregate/aggregate.ts';
import { preprocess } from '../../workers/preprocess/preprocess.ts';
import { agentJob, aggregateJob, finbertJob, preprocessJob } from '../../workers/queue/jobs.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import {
  AGGREGATE_QUEUE,
  agentQueue,
  finbertQueue,
  preprocessQueue,
} from '../../workers/queue/queue-names.ts';
import { Runner, type Startable, type Stoppable } from '../../workers/queue/runner.ts';
import type { SourceFlags } from '../cli/source-flags.ts';
import type { HostModels } from './host-models.ts';
import { counterFor, offerOf, poolLimit } from './tokenizers.ts';

// Jobs of several tasks: enough to keep the core busy while the database answers, and few sources in memory.
const PREPROCESS_PACE = { concurrency: 6, gatherMs: 40 };
const AGENT_PACE = { gatherMs: 80, aheadMs: 600 };
const AGGREGATE_PACE = { concurrency: 64, gatherMs: 300 };

/** Joins every queue of these stages that this host's models can serve. */
export async function startRoles(
  pipeline: Pipeline,
  stages: Stage[],
  models: HostModels,
  flags: SourceFlags,
): Promise<Stoppable> {
  const runners = [
    ...(stages.includes('aggregate') ? aggregateRunner(pipeline) : []),
    ...agentRunner(pipeline, stages, models),
    ...preprocessRunner(pipeline, stages, models),
    ...finbertRunner(pipeline, models),
  ];
  if (stages.includes('ingest') || stages.includes('prices')) {
    const { sourceRunners } = await import('./source-roles.ts');
    runners.push(...sourceRunners(pipeline, stages, flags));
  }
  const stop = async (drainMs: number): Promise<void> => {
    await Promise.all(runners.map((runner) => runner.stop(drainMs)));
  };
  try {
    for (const runner of runners) await runner.start();
  } catch (error) {
    await stop(0);
    throw error;
  }
  return { stop };
}

function aggregateRunner(pipeline: Pipeline): Startable[] {
  const service = { queue: AGGREGATE_QUEUE, ...AGGREGATE_PACE, handle: aggregate };
  return [new Runner(pipeline, aggregateJob, [{ ...service, stage: 'aggregate' }])];
}

function agentRunner(pipeline: Pipeline, stages: Stage[], { agents }: HostModels): Startable[] {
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
      handle: judgeWith(model.ask),
    };
  });
  return services.length > 0 ? [new Runner(pipeline, agentJob, services)] : [];
}

/** A text that must be cut by a model's own tokenizer is cut wherever that model can be reached. */
function preprocessRunner(pipeline: Pipeline, stages: Stage[], { agents }: HostModels): Startable[] {
  const models = Object.values(agents);
  const pools: Setup['tokenizers'][] = [];
  if (stages.includes('preprocess')) pools.push(['estimate']);
  if (models.length > 0) {
    const { tokenizers } = poolLimit(models.map(offerOf));
    if (tokenizers.some((tokenizer) => tokenizer !== 'estimate')) pools.push(tokenizers);
  }
  if (pools.length === 0) return [];
  // One text to a turn of the event loop, so that no model's reply waits for a whole batch.
  const inTurn = pLimit(1);
  return [
    new Runner(
      pipeline,
      preprocessJob,
      pools.map((tokenizers) => ({
        stage: 'preprocess',
        queue: preprocessQueue(tokenizers),
        ...PREPROCESS_PACE,
        handle: (input) =>
          inTurn(() => setImmediate()).then(() => preprocess(input, counterFor(tokenizers, models))),
      })),
    ),
  ];
}

function finbertRunner(pipeline: Pipeline, { tone: { finbert } }: HostModels): Startable[] {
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
