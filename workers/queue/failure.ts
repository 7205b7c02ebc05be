import { explain, InputError, OutageError } from '../../core/errors.ts';
import { printable } from '../../core/report/printable.ts';
import type { Release, Task } from '../../db/queue/tasks.ts';

const MOST_TRIES = 5;
const LONGEST_MESSAGE = 500;

/** The task's run was paused, or its worker takes no more work, before a call began. */
export class CalledOff extends Error {}

/** An error's class decides what becomes of its task. */
export function releaseAfter(error: unknown, task: Task, stopping: boolean): Release {
  if (stopping || error instanceof CalledOff)
    return { state: 'ready', tries: task.tries, waitSeconds: 0, error: null };
  const cause = printable(explain(error)).slice(0, LONGEST_MESSAGE);
  if (error instanceof OutageError)
    return { state: 'ready', tries: task.tries, waitSeconds: 0, error: cause };
  const tries = task.tries + 1;
  const final = error instanceof InputError || tries >= MOST_TRIES;
  return { state: final ? 'failed' : 'ready', tries, waitSeconds: 2 ** (tries - 2), error: cause };
}
