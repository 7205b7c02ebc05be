import { sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { hashOf, hashOfValue } from '../../../core/hash.ts';
import type { Agent, Answer } from '../../../core/judgment/judgment.ts';
import { printable } from '../../../core/report/printable.ts';
import { type AgentSpec, agentsOf, type ModelSpec, PROFILES, type Setup } from '../../../core/setup.ts';
import { loadNeeds, storeJudgments, UNEXPLAINED } from '../../../db/results/judgments.ts';
import { loadReadingHashes } from '../../../db/results/readings.ts';
import { haltRuns } from '../../../db/runs/runs.ts';
import { loadTexts } from '../../../db/runs/texts.ts';
import { judgments } from '../../../db/schema/results.ts';
import { type DueTask, modelQueue, type Stage } from '../../queue/stage.ts';
import { type Host, offerOf } from '../host.ts';
import { type AgentInput, judgeWith } from './judge.ts';

/** Beyond the model's slots, so that it never waits for the database. */
const JOBS_PER_SLOT = 2;

/** Worked out once for each agent of a set-up, since hashing its prompt would cost more than a task's own rows. */
const hashes = new LRUCache<AgentSpec, { asker: string; cohort: string; queue: string }, Agent>({
  max: 1000,
  memoMethod: (spec, _, { context: name }) => ({
    asker: hashOfValue(spec),
    // Agents with one model and one start of the prompt share its reading of the text.
    cohort: hashOfValue([spec.model, spec.prompt.before]),
    queue: queueOf(name, spec.model),
  }),
});

/** Asks one agent about a reading. It stores an answer, and a judgment that points to it. */
export const agent: Stage<AgentInput, Answer | null, Host> = {
  role: 'agent',
  namesIn: (_, setup) => agentsOf(setup).map(taskName),
  gatherMs: 80,
  isPaid: true,
  tasks: {
    stored: sql`array(
      select agent from ${judgments} j where j.disclosure = asked.disclosure and j.setup = asked.setup
        and not (asked.rationales and ${UNEXPLAINED}))`,
    missing: (judged: Agent[], { setup }) =>
      agentsOf(setup).flatMap((name): DueTask[] => {
        const { queue, cohort } = hashesOf(setup, name);
        return judged.includes(name) ? [] : [{ name: taskName(name), queue, cohort }];
      }),
  },

  async load(db, tasks, specs) {
    const inputs = (await loadReadingHashes(db, tasks)).map(({ input }) => input);
    const asked = await Promise.all(
      tasks.map(async (task, at) => {
        const [frozen, input] = [await specs.setup(db, task.setup), inputs[at] as string];
        return { ...task, frozen, input, key: hashOf(hashesOf(frozen, agentOf(task.stage)).asker + input) };
      }),
    );
    const [needs, texts] = [await loadNeeds(db, asked), await loadTexts(db, [...new Set(inputs)])];
    return asked.map(({ frozen, input, key, ...task }, at) => {
      const { answered, askedInVain, rationale } = needs[at] as (typeof needs)[number];
      const { prompt } = frozen.agents[agentOf(task.stage)] as AgentSpec;
      return {
        task,
        key,
        question: answered ? null : { ...prompt, text: texts.get(input) as string, labelOnly: !rationale },
        hasFailedBefore: askedInVain || task.retried || task.tries > 0,
        neutralIfUnanswered: PROFILES[frozen.profile].neutralIfUnanswered,
      };
    });
  },

  serve: ({ agents, serves, db }) =>
    Object.entries(agents)
      .filter(([name]) => serves(taskName(name)))
      .map(([name, model]) => ({
        name: taskName(name),
        queue: queueOf(name, model.spec),
        offer: offerOf(model),
        concurrency: model.concurrency * JOBS_PER_SLOT,
        silence: model.silence,
        handle: judgeWith(model.ask, (task, cause) => haltRuns(db, task, printable(cause))),
      })),

  store: (tx, done) =>
    storeJudgments(
      tx,
      done.map(({ task, input, result }) => ({
        ...task,
        agent: agentOf(task.stage),
        key: input.key,
        answer: result,
      })),
    ),
};

function hashesOf(setup: Setup, name: Agent): ReturnType<typeof hashes.memo> {
  return hashes.memo(setup.agents[name] as AgentSpec, { context: name });
}

function queueOf(name: string, model: ModelSpec): string {
  return modelQueue(`agent-${name}`, model, model);
}

function taskName(name: string): string {
  return `agent:${name}`;
}

function agentOf(name: string): Agent {
  return name.slice(taskName('').length) as Agent;
}
