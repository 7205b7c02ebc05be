import { setTimeout as sleep } from 'node:timers/promises';
import { OutageError } from '../../core/errors.ts';

/** A gate in memory, which keeps count of its turns and pauses. */
export function memoryGate(perSecond = Number.POSITIVE_INFINITY) {
  let [nextTurn, pausedUntil] = [0, 0];
  const gate = {
    turns: 0,
    pauses: [],
    async turn(signal) {
      const at = Math.max(nextTurn, Date.now());
      nextTurn = at + 1000 / perSecond;
      if (at > Date.now()) await sleep(at - Date.now(), undefined, { signal });
      const retryAfterMs = pausedUntil - Date.now();
      if (retryAfterMs > 0) throw new OutageError(gate.pauses.at(-1).cause, { retryAfterMs });
      gate.turns++;
    },
    async pause(ms, cause) {
      gate.pauses.push({ ms, cause });
      pausedUntil = Math.max(pausedUntil, Date.now() + ms);
    },
  };
  return gate;
}
