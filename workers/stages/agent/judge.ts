import { LRUCache } from 'lru-cache';
import { NoAnswerError, UnusableReplyError } from '../../../core/errors.ts';
import type { Answer, Ask, MayBegin, Question } from '../../../core/judgment/judgment.ts';
import type { Task } from '../../../db/queue/tasks.ts';

const REMEMBERED_ANSWERS = 1024;
const MOST_UNANSWERED_IN_A_ROW = 10;

export interface AgentInput {
  task: Task;
  /** The answer's: a hash of the text, the prompt, the model and the decoding settings. */
  key: string;
  /** Null, and so is the result, when the record already holds the answer. */
  question: Question | null;
  hasFailedBefore: boolean;
  neutralIfUnanswered: boolean;
}

/** Pauses the runs that want this disclosure under this set-up, and tells them why. */
export type Halt = (task: Task, cause: string) => Promise<void>;

/** The handler of one agent. It gives null where the record already has the answer. */
export function judgeWith(
  ask: Ask,
  halt: Halt,
): (input: AgentInput, signal: AbortSignal, mayBegin: MayBegin) => Promise<Answer | null> {
  const askOnce = sharingAnswers(ask);
  const unansweredInARow = new Map<string, number>();

  /** A row that has failed before is no news, and must not keep halting a run whose other rows are fine. */
  async function countUnanswered({ task, hasFailedBefore }: AgentInput, cause: string): Promise<void> {
    if (hasFailedBefore) return;
    const count = (unansweredInARow.get(task.setup) ?? 0) + 1;
    unansweredInARow.set(task.setup, count % MOST_UNANSWERED_IN_A_ROW);
    if (count < MOST_UNANSWERED_IN_A_ROW) return;
    await halt(
      task,
      `${task.stage} got no usable reply for ${count} disclosures in a row, such as: ${cause}`,
    );
  }

  return async (input, signal, mayBegin) => {
    if (!input.question) return null;
    const answer = await askOnce(input.key, input.question, signal, mayBegin).catch(
      async (error: unknown) => {
        if (error instanceof NoAnswerError || error instanceof UnusableReplyError)
          await countUnanswered(input, error.message);
        throw error;
      },
    );
    if (answer.confidenceSource !== 'violation') {
      unansweredInARow.delete(input.task.setup);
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
  return async (key, question, ...rest) => {
    const asked = question.labelOnly ? `${key} label` : key;
    const answering = recent.get(asked) ?? ask(question, ...rest);
    recent.set(asked, answering);
    const answer = await answering.catch(() => null);
    if (!answer || answer.confidenceSource === 'violation') recent.delete(asked);
    return answering;
  };
}
