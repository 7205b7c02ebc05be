import type { Prediction } from '../../core/aggregator/predict.ts';
import { newerCleanerNotice } from '../../core/disclosure/clean.ts';
import { proseSentences } from '../../core/disclosure/sentences.ts';
import { hashOf } from '../../core/hash.ts';
import type { Answer, Question, Tone } from '../../core/judgment/judgment.ts';
import { PROFILES, type Setup } from '../../core/setup.ts';
import { agentOf } from '../../core/stage.ts';
import type { Queries } from '../../db/database.ts';
import type { Task } from '../../db/queue/tasks.ts';
import { loadNeeds, storeJudgments } from '../../db/results/judgments.ts';
import { type Case, loadCases, storePredictions } from '../../db/results/predictions.ts';
import { loadReadingHashes, type Reading, storeReadings } from '../../db/results/readings.ts';
import {
  findSentenceTones,
  type ScoredSentences,
  storeSentenceTones,
} from '../../db/results/sentence-tones.ts';
import { findTones, storeTones } from '../../db/results/tones.ts';
import { loadSources, type PackedSource } from '../../db/runs/disclosures.ts';
import { addNotice } from '../../db/runs/runs.ts';
import type { Specs } from '../../db/runs/setups.ts';
import { loadTexts } from '../../db/runs/texts.ts';
import { agentPlans } from './agent-plans.ts';

export interface Done<Input, Result> {
  task: Task;
  input: Input;
  result: Result;
}

/** How a kind of task meets the record. The stage between `load` and `store` never touches the database. */
export interface Job<Input, Result> {
  /** Gives an input for each task, in order. */
  load(db: Queries, tasks: Task[], specs: Specs): Promise<Input[]>;
  /** May give disclosures that it has added, which then move on too. */
  store(tx: Queries, done: Done<Input, Result>[]): Promise<number[]> | Promise<void>;
}

export const preprocessJob: Job<PackedSource & { setup: Setup }, Reading> = {
  async load(db, tasks, specs) {
    const sources = await loadSources(
      db,
      tasks.map(({ subject }) => subject),
    );
    return Promise.all(
      tasks.map(async (task) => ({
        ...(sources.get(task.subject) as PackedSource),
        setup: await specs.setup(db, task.setup),
      })),
    );
  },
  async store(tx, done) {
    await storeReadings(
      tx,
      done.map(({ task, result }) => ({ ...task, ...result })),
    );
    for (const [hash, { cleaner }] of new Map(done.map(({ task, input }) => [task.setup, input.setup]))) {
      const notice = newerCleanerNotice(cleaner);
      const subjects = done.flatMap(({ task }) => (task.setup === hash ? task.subject : []));
      if (notice) await addNotice(tx, hash, subjects, notice);
    }
  },
};

export interface AgentInput {
  task: Task;
  key: string;
  /** Null, and so is the result, when the record already holds the answer. */
  question: Question | null;
  hasFailedBefore: boolean;
  neutralIfUnanswered: boolean;
}

export const agentJob: Job<AgentInput, Answer | null> = {
  async load(db, tasks, specs) {
    const hashes = (await loadReadingHashes(db, tasks)).map(({ input }) => input);
    const asked = await Promise.all(
      tasks.map(async (task, index) => {
        const [setup, agent] = [await specs.setup(db, task.setup), agentOf(task.stage)];
        const input = hashes[index] as string;
        return {
          ...task,
          key: hashOf(agentPlans(setup)[agent].asker + input),
          prompt: setup.agents[agent].prompt,
          input,
          neutralIfUnanswered: PROFILES[setup.profile].neutralIfUnanswered,
        };
      }),
    );
    const needs = await loadNeeds(db, asked);
    const texts = await loadTexts(db, [...new Set(hashes)]);
    return asked.map(({ key, prompt, input, neutralIfUnanswered }, index) => {
      const { answered, askedInVain, rationale } = needs[index] as (typeof needs)[number];
      const question = { ...prompt, text: texts.get(input) as string, labelOnly: !rationale };
      const task = tasks[index] as Task;
      const hasFailedBefore = askedInVain || task.retried || task.tries > 0;
      return { task, key, question: answered ? null : question, hasFailedBefore, neutralIfUnanswered };
    });
  },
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

export interface Untoned {
  sentences: string[];
  /** Those of them that the record has. */
  known: ScoredSentences;
}

/** `untoned` is null, and so is the result, when the record already holds the tone. */
export const finbertJob: Job<
  { hash: string; untoned: Untoned | null },
  { tone: Tone; fresh: ScoredSentences } | null
> = {
  async load(db, tasks) {
    const hashes = (await loadReadingHashes(db, tasks)).map(({ text }) => text);
    const [toned, texts] = await Promise.all([findTones(db, hashes), loadTexts(db, hashes)]);
    return Promise.all(
      tasks.map(async ({ spec }, index) => {
        const hash = hashes[index] as string;
        if (toned.some(({ text, finbert }) => text === hash && finbert === spec))
          return { hash, untoned: null };
        const sentences = proseSentences(texts.get(hash) as string);
        return { hash, untoned: { sentences, known: await findSentenceTones(db, spec, sentences) } };
      }),
    );
  },
  async store(tx, done) {
    const results = done.flatMap(({ task, input, result }) =>
      result ? { ...result, text: input.hash, finbert: task.spec } : [],
    );
    await storeSentenceTones(
      tx,
      results.map(({ finbert, fresh }) => ({ finbert, sentences: fresh })),
    );
    await storeTones(
      tx,
      results.map(({ tone, text, finbert }) => ({ ...tone, text, finbert })),
    );
  },
};

/** `startsAt` is when the return begins, for a live run's prediction, and otherwise null. */
export type Verdict = Prediction & { version: number | null; startsAt: number | null };

export const aggregateJob: Job<Case, Verdict[]> = {
  load: loadCases,
  store(tx, done) {
    // Judged here and not by the stage, since a result may wait long for the database.
    const madeAt = new Date();
    return storePredictions(
      tx,
      done.flatMap(({ task, result }) =>
        result.map(({ probability, up, version, startsAt }) => ({
          disclosure: task.subject,
          setup: task.setup,
          aggregator: version,
          sample: startsAt !== null && madeAt.getTime() < startsAt ? 'live' : 'later',
          probability,
          up,
          madeAt,
        })),
      ),
    );
  },
};
