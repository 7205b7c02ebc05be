import { setImmediate as endOfTick } from 'node:timers/promises';
import type { Question } from '../../core/judgment/judgment.ts';
import { abortable } from '../inference/process/abortable.ts';

interface Batch<T> {
  messages: string[];
  callers: number;
  unwanted: AbortController;
  replies: Promise<T[]>;
}

/** Sends the questions of one tick about one text as one batch, which ends when its last caller gives up. */
export function batchedByText<T>(
  send: (messages: string[], signal: AbortSignal) => Promise<T[]>,
): (question: Question, signal: AbortSignal) => Promise<T> {
  const gathering = new Map<string, Batch<T>>();

  function startBatch(text: string): Batch<T> {
    const messages: string[] = [];
    const unwanted = new AbortController();
    const replies = endOfTick().then(() => {
      if (gathering.get(text)?.messages === messages) gathering.delete(text);
      return send(messages, unwanted.signal);
    });
    const batch = { messages, callers: 0, unwanted, replies };
    gathering.set(text, batch);
    return batch;
  }

  return async ({ before, text, after }, signal) => {
    signal.throwIfAborted();
    const open = gathering.get(text);
    const batch = open && open.callers > 0 ? open : startBatch(text);
    const place = batch.messages.push(before + text + after) - 1;
    batch.callers++;
    try {
      return (await abortable(batch.replies, signal))[place] as T;
    } finally {
      if (--batch.callers === 0) batch.unwanted.abort();
    }
  };
}
