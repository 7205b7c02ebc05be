import { setImmediate as endOfTick } from 'node:timers/promises';
import { abortable } from '../inference/process/abortable.ts';

interface Waiting<T> {
  sentence: string;
  signal: AbortSignal;
  resolve(result: T): void;
  reject(error: unknown): void;
}

/**
 * Scores the sentences of all callers in shared turns of at most `turnSize`, oldest first. What arrives during a
 * turn fills the next one. A caller that gives up takes its waiting sentences with it.
 */
export function pooled<T>(
  score: (sentences: string[]) => Promise<T[]>,
  turnSize: number,
): (sentences: string[], signal: AbortSignal) => Promise<T[]> {
  let waiting: Waiting<T>[] = [];
  let draining = false;

  async function takeTurn(turn: Waiting<T>[]): Promise<void> {
    const distinct = [...new Set(turn.map(({ sentence }) => sentence))];
    try {
      const scored = await score(distinct);
      const results = new Map(distinct.map((sentence, at) => [sentence, scored[at] as T]));
      for (const { sentence, resolve } of turn) resolve(results.get(sentence) as T);
    } catch (error) {
      for (const { reject } of turn) reject(error);
    }
  }

  async function drain(): Promise<void> {
    draining = true;
    while (waiting.length > 0) {
      await endOfTick();
      waiting = waiting.filter(({ signal }) => !signal.aborted);
      if (waiting.length > 0) await takeTurn(waiting.splice(0, turnSize));
    }
    draining = false;
  }

  return async (sentences, callerSignal) => {
    const over = new AbortController();
    const { signal } = over;
    const results = sentences.map(
      (sentence) => new Promise<T>((resolve, reject) => waiting.push({ sentence, signal, resolve, reject })),
    );
    if (!draining) void drain();
    try {
      return await abortable(Promise.all(results), callerSignal);
    } finally {
      over.abort();
    }
  };
}
