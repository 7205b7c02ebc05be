import { LRUCache } from 'lru-cache';
import { hashOf, hashOfValue } from '../../../core/hash.ts';
import type { Agent, Answer, Question } from '../../../core/judgment/judgment.ts';
import { linesOf, withViews } from '../../../core/judgment/views.ts';
import { isPaperAgent, JUDGE } from '../../../core/panel/agent-names.ts';
import { memberOf } from '../../../core/panel/panel.ts';
import { type AgentSpec, agentsOfKind, kindOf, PROFILES, type Setup } from '../../../core/setup.ts';
import type { Queries } from '../../../db/database.ts';
import type { Task } from '../../../db/queue/tasks.ts';
import { loadAnswers, loadNeeds, loadViews } from '../../../db/results/judgments.ts';
import { loadReadingHashes, type ReadingHashes, type Subject } from '../../../db/results/readings.ts';
import type { Specs } from '../../../db/runs/setups.ts';
import { loadTexts } from '../../../db/runs/texts.ts';

export interface AskedBlock {
  key: string;
  tokens: number;
  question: Question;
  /** The answer that the record has, if it is all that the runs need. */
  stored: Answer | undefined;
}

export interface AgentInput {
  task: Task;
  /** The answer's: a hash of the text, the prompt, the model and the decoding settings. Null without the agent's part. */
  key: string | null;
  /** A cut text is one block. There is none when the record already holds the answer. */
  blocks: AskedBlock[];
  /** The judge's alone: the voters, and what it is told of them, which is null while one has yet to answer. */
  told: { voters: Agent[]; views: string | null } | null;
  hasFailedBefore: boolean;
  neutralIfUnanswered: boolean;
}

/** Worked out once for each agent of a set-up, since hashing its prompt would cost more than a task's own rows. */
const askers = new LRUCache<AgentSpec, string>({ max: 1000, memoMethod: (spec) => hashOfValue(spec) });

export function taskName(agent: Agent): string {
  return `agent:${agent}`;
}

export function agentOf({ stage }: Pick<Task, 'stage'>): Agent {
  return stage.slice(taskName('').length);
}

export async function loadInputs(db: Queries, tasks: Task[], specs: Specs): Promise<AgentInput[]> {
  const readings = await loadReadingHashes(db, tasks);
  const plans = [];
  for (const [at, task] of tasks.entries())
    plans.push(await planOf(db, task, await specs.setup(db, task.setup), readings[at] as ReadingHashes));
  const needs = await loadNeeds(
    db,
    plans.map(({ task, key, isJudged }) => ({ ...task, key, isJudged })),
  );
  for (const [at, { prompt }] of plans.entries()) prompt.isLive = needs[at]?.isLive;
  const open = plans.filter((_, at) => !needs[at]?.answered);
  const texts = await loadTexts(db, [
    ...new Set(open.flatMap(({ blocks }) => blocks.map(({ hash }) => hash))),
  ]);
  const stored = await loadAnswers(
    db,
    open.flatMap(({ blocks }) => (blocks.length > 1 ? blocks.map(({ key }) => key) : [])),
  );
  return plans.map(({ prompt, blocks, isJudged: _, ...input }, at) => {
    const { answered, hasLabel, askedInVain, rationale } = needs[at] as (typeof needs)[number];
    const { id, retried, tries, mayBatch } = input.task;
    return {
      ...input,
      blocks: (answered ? [] : blocks).map(({ key, hash, tokens }) => ({
        key,
        tokens,
        question: {
          ...prompt,
          text: texts.get(hash) as string,
          labelOnly: !rationale,
          task: { id, mayBatch, textHash: hash },
        },
        stored: rationale && stored.get(key)?.rationale === null ? undefined : stored.get(key),
      })),
      hasFailedBefore: askedInVain || retried || tries > 0,
      // A placeholder would leave the rationale missing, and the task would open again without end.
      neutralIfUnanswered: input.neutralIfUnanswered && !hasLabel,
    };
  });
}

interface Plan extends Omit<AgentInput, 'blocks' | 'hasFailedBefore'> {
  prompt: Omit<Question, 'text'>;
  blocks: { key: string; hash: string; tokens: number }[];
  /** The judge reads its rationale. */
  isJudged: boolean;
}

/** What a task would ask, before any text is loaded. */
async function planOf(db: Queries, task: Task, setup: Setup, reading: ReadingHashes): Promise<Plan> {
  const spec = memberOf(setup.agents, agentOf(task));
  const voters = spec.baseline === JUDGE ? agentsOfKind(setup, 'voter') : null;
  const told = voters && { voters, views: await viewsFor(db, task, voters) };
  const read = spec.reads ? (reading.blocks?.[spec.reads] ?? []) : [{ hash: reading.input, tokens: 1 }];
  const blocks = told?.views === null ? [] : read;
  const keyOf = (hashes: string): string => hashOf(askers.memo(spec) + hashes + (told?.views ?? ''));
  const isVoter = kindOf(spec) === 'voter';
  const isJudged = isVoter && JUDGE in setup.agents;
  return {
    task,
    told,
    key: blocks.length > 0 ? keyOf(blocks.map(({ hash }) => hash).join()) : null,
    blocks: blocks.map((block) => ({ ...block, key: keyOf(block.hash) })),
    prompt: {
      ...(told ? withViews(spec.prompt, told.views ?? '') : spec.prompt),
      labels: spec.labels,
      // A shorter rationale could move the judge's label.
      isBrief: setup.profile !== 'paper' && !isJudged,
    },
    isJudged,
    neutralIfUnanswered: isVoter && PROFILES[setup.profile].neutralIfUnanswered,
  };
}

/** A placeholder is no view, and the judge is not told of it. Null while a voter has no judgment. */
export async function viewsFor(db: Queries, subject: Subject, voters: Agent[]): Promise<string | null> {
  const judged = await loadViews(db, subject, inJudgesOrder(voters));
  return judged.length < voters.length ? null : linesOf(judged.filter((view) => view !== null));
}

/** A fixed order, so that the order of the flags does not make a new question. */
export function inJudgesOrder(voters: Agent[]): Agent[] {
  return [...voters.filter(isPaperAgent), ...voters.filter((voter) => !isPaperAgent(voter)).sort()];
}
