import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { hashOfValue } from '../../../core/hash.ts';
import type { Agent, Answer } from '../../../core/judgment/judgment.ts';
import { JUDGE, servedAs } from '../../../core/panel/agent-names.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { printable } from '../../../core/report/printable.ts';
import { type AgentSpec, agentsOf, agentsOfKind, type ModelSpec, type Setup } from '../../../core/setup.ts';
import { type Database, isRefusal } from '../../../db/database.ts';
import { loadAnswers, storeAnswers, storeJudgments, UNEXPLAINED } from '../../../db/results/judgments.ts';
import { haltRuns } from '../../../db/runs/runs.ts';
import { judgments } from '../../../db/schema/results.ts';
import { type DueTask, modelQueue, type Stage } from '../../queue/stage.ts';
import { retrying } from '../../repeat.ts';
import { type Host, offerOf } from '../host.ts';
import { handlerOf, type Recorder } from './handler.ts';
import { type AgentInput, agentOf, loadInputs, taskName, viewsFor } from './inputs.ts';

/**
 * Jobs beyond the model's slots keep it busy while others are claimed and stored. Only a server with many slots can
 * answer faster than that takes. A smaller one would only keep the further jobs from other workers.
 */
const JOBS_PER_SLOT = { usual: 2, withMany: 5 };
const MANY_SLOTS = 32;
const ASK_AGAIN_MS = 1000;

/** Worked out once for each agent of a set-up. */
const dueTasks = new LRUCache<AgentSpec, DueTask, Agent>({
  max: 1000,
  memoMethod: ({ model, prompt, reads }, _, { context: name }) => ({
    name: taskName(name),
    queue: queueOf(name, model),
    // Agents with one model and one start of the prompt share its reading of the text.
    cohort: hashOfValue([model, prompt.before, ...(reads ? [reads] : [])]),
  }),
});

/** Asks one agent about a reading. It stores an answer, and a judgment that points to it. */
export const agent: Stage<AgentInput, Answer | null, Host> = {
  role: 'agent',
  namesIn: (_, setup) => agentsOf(setup).map(taskName),
  gatherMs: 50,
  isPaid: true,
  tasks: {
    stored: sql`array(
      select agent from ${judgments} j where j.disclosure = asked.disclosure and j.setup = asked.setup
        and not (asked.rationales and ${UNEXPLAINED}))`,
    missing: (judged: Agent[], { setup }) =>
      agentsOf(setup)
        .filter((name) => !judged.includes(name) && (name !== JUDGE || haveVoted(setup, judged)))
        .map((name) => agentTask(setup, name)),
  },
  load: loadInputs,

  /** All added agents have one model, and so one queue. */
  serve({ agents, serves, db, defer }) {
    const served = [
      ...new Map(Object.entries(agents).map(([name, model]) => [servedAs(name), model])),
    ].filter(([name]) => serves(taskName(name)));
    for (const sender of new Set(served.flatMap(([, model]) => model.batchSender ?? [])))
      defer(sender.start());
    return served.map(([name, model]) => ({
      name: taskName(name),
      queue: queueOf(name, model.spec),
      offer: offerOf(model),
      concurrency: model.concurrency * JOBS_PER_SLOT[model.concurrency < MANY_SLOTS ? 'usual' : 'withMany'],
      silence: () => model.silence?.() ?? model.batchSender?.trouble ?? null,
      handle: handlerOf(model.ask, recorderOn(db)),
    }));
  },

  async store(tx, done) {
    const judged = [];
    for (const { task, input, result } of done) {
      const { key, told } = input;
      // If `retry` has taken back a voter meanwhile, the judge's task is opened anew.
      const isStale = told && (told.views === null || told.views !== (await viewsFor(tx, task, told.voters)));
      if (!isStale) judged.push({ ...task, agent: agentOf(task), key, answer: result });
      else if (key && result) await storeAnswers(tx, [{ key, answer: result }]);
    }
    await storeJudgments(tx, judged);
  },
};

export function agentTask(setup: Setup, name: Agent): DueTask {
  return dueTasks.memo(memberOf(setup.agents, name), { context: name });
}

function haveVoted(setup: Setup, judged: Agent[]): boolean {
  return agentsOfKind(setup, 'voter').every((voter) => judged.includes(voter));
}

function recorderOn(db: Database): Recorder {
  return {
    halt: (task, cause) => haltRuns(db, task, printable(cause)),
    keep: (key, answer, signal) =>
      retrying(
        signal,
        async () => {
          await storeAnswers(db, [{ key, answer }]);
          return (await loadAnswers(db, [key])).get(key) as Answer;
        },
        (error) => (isRefusal(error) ? undefined : ASK_AGAIN_MS),
      ),
  };
}

function queueOf(name: Agent, model: ModelSpec): string {
  return modelQueue(`agent-${servedAs(name)}`, model, model);
}
