import { setMaxListeners } from 'node:events';
import { setImmediate as endOfTick } from 'node:timers/promises';
import { abortable } from '../abortable.ts';

interface Waiting<I, O> {
  item: I;
  /** Aborts when its caller no longer waits. */
  signal: AbortSignal;
  resolve(output: O): void;
  reject(error: unknown): void;
}

/**
 * Serves the items of all callers in shared turns, oldest first: what arrives during one turn fills the next.
 * `countForTurn` says how many of the waiting items go together. A turn is cancelled once nobody waits for it.
 */
export function pooled<I, O>(
  serve: (items: I[], signal: AbortSignal) => Promise<O[]>,
  countForTurn: (waiting: I[]) => number,
): (items: I[], signal: AbortSignal) => Promise<O[]> {
  let waiting: Waiting<I, O>[] = [];
  let draining = false;

  async function takeTurn(turn: Waiting<I, O>[]): Promise<void> {
    const unwanted = new AbortController();
    const callers = new Set(turn.map(({ signal }) => signal));
    for (const caller of callers) {
      caller.addEventListener(
        'abort',
        () => callers.delete(caller) && callers.size === 0 && unwanted.abort(),
      );
    }
    try {
      const outputs = await serve(itemsOf(turn), unwanted.signal);
      for (const [at, { resolve }] of turn.entries()) resolve(outputs[at] as O);
    } catch (error) {
      for (const { reject } of turn) reject(error);
    }
  }

  async function drain(): Promise<void> {
    draining = true;
    while (waiting.length > 0) {
      await endOfTick();
      waiting = waiting.filter(({ signal }) => !signal.aborted);
      if (waiting.length > 0) await takeTurn(waiting.splice(0, countForTurn(itemsOf(waiting))));
    }
    draining = false;
  }

  return async (items, callerSignal) => {
    const over = new AbortController();
    const { signal } = over;
    setMaxListeners(0, signal);
    const outputs = items.map(
      (item) => new Promise<O>((resolve, reject) => waiting.push({ item, signal, resolve, reject })),
    );
    if (!draining) void drain();
    try {
      return await abortable(Promise.all(outputs), callerSignal);
    } finally {
      over.abort();
    }
  };
}

function itemsOf<I, O>(waiting: Waiting<I, O>[]): I[] {
  return waiting.map(({ item }) => item);
}
