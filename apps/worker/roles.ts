import { AGENTS, type Panel } from '../../core/judgment/judgment.ts';
import { judgeWith } from '../../workers/agent/judge.ts';
import type { AgentModel } from '../../workers/agent/open-server.ts';
import { aggregate } from '../../workers/aggregate/aggregate.ts';
import type { Finbert } from '../../workers/finbert/finbert.ts';
import { preprocess } from '../../workers/preprocess/preprocess.ts';
import { agentJob, aggregateJob, finbertJob, preprocessJob } from '../../workers/queue/jobs.ts';
import type { Pipeline } from '../../workers/queue/next-tasks.ts';
import {
  AGGREGATE_QUEUE,
  agentQueue,
  finbertQueue,
  preprocessQueue,
} from '../../workers/queue/queue-names.ts';
import { Runner, type Stoppable } from '../../workers/queue/runner.ts';
import { poolLimit } from './tokenizers.ts';

// Enough to keep the core busy while the database answers, and few enough sources in memory.
const PREPROCESS_CONCURRENCY = 8;
const FINBERT_CONCURRENCY = 2;
const AGGREGATE_CONCURRENCY = 32;

export interface Models {
  agents: Panel<AgentModel>;
  finbert: Finbert | null;
}

/** Joins every queue that these models can serve. */
export async function startAllRoles(pipeline: Pipeline, { agents, finbert }: Models): Promise<Stoppable> {
  const { tokenizers, countTokens } = poolLimit(agents);
  const runners: (Stoppable & { start(): Promise<unknown> })[] = [
    new Runner(pipeline, aggregateJob, [
      { queue: AGGREGATE_QUEUE, concurrency: AGGREGATE_CONCURRENCY, handle: aggregate },
    ]),
    new Runner(
      pipeline,
      agentJob,
      AGENTS.map((agent) => ({
        queue: agentQueue(agent, agents[agent].spec),
        // Jobs beyond the model's slots are loaded and ready, so that it never waits for the database.
        concurrency: Math.ceil(agents[agent].concurrency * 1.5),
        handle: judgeWith(agents[agent].ask),
      })),
    ),
    new Runner(pipeline, preprocessJob, [
      {
        queue: preprocessQueue(tokenizers),
        concurrency: PREPROCESS_CONCURRENCY,
        handle: (input) => preprocess(input, countTokens),
      },
    ]),
  ];
  if (finbert) {
    runners.push(
      new Runner(pipeline, finbertJob, [
        {
          queue: finbertQueue(finbert.spec),
          concurrency: FINBERT_CONCURRENCY,
          handle: async ({ text }, signal) => (text === null ? null : finbert.score(text, signal)),
        },
      ]),
    );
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
