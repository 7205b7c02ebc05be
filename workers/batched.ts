import { setMaxListeners } from 'node:events';
import { setImmediate as endOfTick, setTimeout as sleep } from 'node:timers/promises';
import { abortable } from './abortable.ts';

const MOST_IN_A_TURN = 256;

interface Waiting<I, O> {
  item: I;
  /** Aborts when its caller no longer waits. */
  signal: AbortSignal | undefined;
  resolve(output: O): void;
  reject(error: unknown): void;
}

interface Turns<I> {
  /** How many of the waiting items go together. */
  countForTurn?(waiting: I[]): number;
  /** How long a turn waits for more items. */
  gatherMs?: number | undefined;
}

/**
 * Serves the items of all callers in shared turns, oldest first: what arrives during one turn fills the next. So a
 * busy caller pays for a round trip or a model's pass once for many. A turn is cancelled once nobody waits for it.
 */
export function batched<I, O>(
  serve: (items: I[], signal: AbortSignal) => Promise<O[]>,
  { countForTurn = () => MOST_IN_A_TURN, gatherMs }: Turns<I> = {},
): (items: I[], signal?: AbortSignal) => Promise<O[]> {
  let waiting: Waiting<I, O>[] = [];
  let draining = false;

  async function takeTurn(turn: Waiting<I, O>[]): Promise<void> {
    const unwanted = new AbortController();
    const callers = new Set(turn.map(({ signal }) => signal));
    for (const caller of callers) {
      caller?.addEventListener(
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
      await (gatherMs ? sleep(gatherMs) : endOfTick());
      waiting = waiting.filter(({ signal }) => !signal?.aborted);
      if (waiting.length > 0) await takeTurn(waiting.splice(0, countForTurn(itemsOf(waiting))));
    }
    draining = false;
  }

  return async (items, callerSignal) => {
    const over = callerSignal && new AbortController();
    const signal = over?.signal;
    if (signal) setMaxListeners(0, signal);
    const outputs = items.map(
      (item) => new Promise<O>((resolve, reject) => waiting.push({ item, signal, resolve, reject })),
    );
    if (!draining) void drain();
    if (!callerSignal) return Promise.all(outputs);
    try {
      return await abortable(Promise.all(outputs), callerSignal);
    } finally {
      over?.abort();
    }
  };
}

function itemsOf<I, O>(waiting: Waiting<I, O>[]): I[] {
  return waiting.map(({ item }) => item);
}
