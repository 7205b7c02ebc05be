import { setImmediate as endOfTick } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { NoAnswerError, UnusableReplyError } from '../../../core/errors.ts';
import { type JudgedBlock, joinBlocks } from '../../../core/judgment/join-blocks.ts';
import type { Answer, Ask, MayBegin, Question } from '../../../core/judgment/judgment.ts';
import type { Task } from '../../../db/queue/tasks.ts';
import type { AgentInput, AskedBlock } from './inputs.ts';

const REMEMBERED_ANSWERS = 1024;
const MOST_UNANSWERED_IN_A_ROW = 10;

/** What cannot wait until a task is over. */
export interface Recorder {
  /** Pauses the runs that want this disclosure under this set-up, and tells them why. */
  halt(task: Task, cause: string): Promise<void>;
  /** Stores a block's answer, and gives the one that stands. */
  keep(key: string, answer: Answer, signal: AbortSignal): Promise<Answer>;
}

type Handler<Result> = (input: AgentInput, signal: AbortSignal, mayBegin: MayBegin) => Promise<Result>;

/** The handler of one queue. It gives null where there was nothing to ask. */
export function handlerOf(ask: Ask, { halt, keep }: Recorder): Handler<Answer | null> {
  const askOnce = sharingAnswers(ask);
  const unansweredInARow = new Map<string, number>();
  const askerOf = ({ setup, stage }: Task): string => `${setup} ${stage}`;

  /** A row that has failed before is no news, and must not keep halting a run whose other rows are fine. */
  async function countUnanswered({ task, hasFailedBefore }: AgentInput, cause: string): Promise<void> {
    if (hasFailedBefore) return;
    const count = (unansweredInARow.get(askerOf(task)) ?? 0) + 1;
    unansweredInARow.set(askerOf(task), count % MOST_UNANSWERED_IN_A_ROW);
    if (count < MOST_UNANSWERED_IN_A_ROW) return;
    await halt(
      task,
      `${task.stage} got no usable reply for ${count} disclosures in a row, such as: ${cause}`,
    );
  }

  /** After a block that failed, no call begins, and those in flight are still stored. */
  const askInBlocks: Handler<Answer> = async ({ blocks }, signal, mayBegin) => {
    let failure: { error: unknown } | undefined;
    let violation: Answer | undefined;
    const mayGoOn: MayBegin = (isWanted) => (failure ? Promise.reject(failure.error) : mayBegin(isWanted));
    const judge = async ({ key, question, tokens, stored }: AskedBlock): Promise<JudgedBlock> => {
      if (stored) return { tokens, answer: stored };
      const answer = await askOnce(key, question, signal, mayGoOn);
      if (answer.confidenceSource !== 'violation') return { tokens, answer: await keep(key, answer, signal) };
      violation ??= answer;
      throw new NoAnswerError('a block of the text got no label.');
    };
    const judging: Promise<JudgedBlock>[] = [];
    for (const block of blocks) {
      const judged = judge(block);
      judged.catch((error: unknown) => {
        failure ??= { error };
      });
      judging.push(judged);
      // The agents of a cohort go in step, so that each block is read once for all of them.
      await endOfTick();
    }
    await Promise.allSettled(judging);
    if (violation) return violation;
    if (failure) throw failure.error;
    return joinBlocks(await Promise.all(judging));
  };

  return async (input, signal, mayBegin) => {
    const [first, second] = input.blocks;
    if (!first) return null;
    const answering = second
      ? askInBlocks(input, signal, mayBegin)
      : askOnce(first.key, first.question, signal, mayBegin);
    const answer = await answering.catch(async (error: unknown) => {
      if (error instanceof NoAnswerError || error instanceof UnusableReplyError)
        await countUnanswered(input, error.message);
      throw error;
    });
    if (answer.confidenceSource !== 'violation') {
      unansweredInARow.delete(askerOf(input.task));
      return answer;
    }
    const said = JSON.stringify(answer.replies.at(-1)?.content.replace(/\s+/g, ' ').slice(0, 60));
    const cause = `two replies had no label, and the last began ${said}; check the model and the prompt.`;
    await countUnanswered(input, cause);
    if (input.neutralIfUnanswered) return answer;
    throw new NoAnswerError(cause);
  };
}

/** Two disclosures with one text ask the same question before either answer is in the record. */
function sharingAnswers(ask: Ask): (key: string, ...asked: Parameters<Ask>) => Promise<Answer> {
  const recent = new LRUCache<string, Promise<Answer>>({ max: REMEMBERED_ANSWERS });
  return async (key: string, question: Question, ...rest) => {
    // The record shares these, and must know each task that waits.
    if (question.task?.mayBatch) return ask(question, ...rest);
    const asked = question.labelOnly ? `${key} label` : key;
    const answering = recent.get(asked) ?? ask(question, ...rest);
    recent.set(asked, answering);
    const answer = await answering.catch(() => null);
    if (!answer || answer.confidenceSource === 'violation') recent.delete(asked);
    return answering;
  };
}
