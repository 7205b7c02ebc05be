import { compact, groupBy } from '../../../core/collections.ts';
import { count, counted } from '../../../core/report/numbers.ts';
import { isAtDailyLimit, isAtRunLimit } from '../../../core/spending.ts';
import { LOADING, listLiveWorkers } from '../../../db/queue/workers.ts';
import type { QueueProgress } from '../../../db/runs/run-progress.ts';
import { listHaltedRuns } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';
import { type RunStatus, roleFor } from './status.ts';

/** `queues`: Redis takes no job. `outage`: a worker waits for a service. `replies`: a run was paused for its model's replies. `limit`: a cost limit is reached. */
export interface Holdup {
  kind: 'queues' | 'outage' | 'replies' | 'limit';
  cause: string;
}

/** All that holds work up now, on any host. */
export async function listHoldups({ db, broker }: Pipeline): Promise<Holdup[]> {
  const [workers, halted] = await Promise.all([
    listLiveWorkers(db, { orStarting: true }),
    listHaltedRuns(db),
  ]);
  const { trouble } = broker;
  const outages = byOutage(workers).filter(([outage]) => outage !== trouble && outage !== LOADING);
  return [
    ...(trouble ? [{ kind: 'queues', cause: `All work waits on ${trouble}` } as const] : []),
    ...outages.map(
      ([outage, stages]): Holdup => ({
        kind: isAtDailyLimit(outage) ? 'limit' : 'outage',
        cause: `A worker for ${stages.join(', ')} waits on ${outage}`,
      }),
    ),
    ...halted.map(
      ({ name, halted: cause }): Holdup => ({
        kind: isAtRunLimit(cause) ? 'limit' : 'replies',
        cause: `The run ${name} is paused, because ${cause}`,
      }),
    ),
  ];
}

/** Each outage, with the stages that wait on it. */
function byOutage(all: { stage: string; outage: string | null }[]): [string, string[]][] {
  return [...groupBy(all, ({ outage }) => outage)].flatMap(([outage, held]) =>
    outage ? [[outage, [...new Set(held.map(({ stage }) => stage))]]] : [],
  );
}

/** What holds a run up, each with what to do, for the terminal and the pages alike. */
export function troublesOf(status: RunStatus): string[] {
  const { name, unserved, stages, halted, to_ask_again, state, incomplete, shared_with } = status;
  return compact([
    ...unserved.map(
      (stage) =>
        `No worker serves ${stage} for this set-up: start \`tribunal worker ${roleFor(stage)}\` with its model.`,
    ),
    ...byOutage(stages).map(
      ([cause, held]) => `${held.join(', ')} ${held.length > 1 ? 'wait' : 'waits'} on ${cause}`,
    ),
    halted && `The spending was stopped, because ${halted}`,
    to_ask_again > 0 &&
      `An agent gave no usable answer for ${counted(to_ask_again, 'scored row')}; \`tribunal retry ${name}\` asks again.`,
    ...shared_with.map(describeSharer),
    state === 'incomplete' && incomplete && `Incomplete: ${incomplete}`,
  ]);
}

function describeSharer({ name, rows }: RunStatus['shared_with'][number]): string {
  return `The run ${name} goes on, and also has ${count(rows)} of these unscored rows. What it scores counts here too.`;
}

/** Its state for a reader, who takes "running" to mean that it moves. */
export function stateInWords({ state, held_up }: RunStatus): string {
  return held_up ? 'held up' : state;
}

/** Null where nothing is with a provider. */
export function describeBatches({ batches, requests, tasks }: RunStatus['with_provider']): string | null {
  const sent = `${count(batches)} ${batches === 1 ? 'batch' : 'batches'}`;
  if (batches > 0)
    return `With the provider: ${counted(requests, 'request')} in ${sent}, which may take up to 24 hours.`;
  return tasks > 0 ? `Waiting to go to the provider in a batch: ${counted(tasks, 'task')}.` : null;
}

export function blockage(waiting: QueueProgress[]): string {
  const held = waiting.find((queue) => queue.outage !== null);
  if (held) return `${held.stage} waits on ${held.outage}`;
  const unserved = waiting.filter((queue) => queue.workers === 0).map((queue) => queue.stage);
  if (unserved.length > 0) return `no worker with this run's models serves ${unserved.join(', ')}.`;
  const asking = waiting.find((queue) => queue.running > 0);
  if (asking) return `${asking.stage} has had no reply yet from its model's server.`;
  const resting = waiting.find((queue) => queue.lastError !== null);
  return resting
    ? `${resting.stage} is to be tried again after ${resting.lastError}`
    : 'the queues do not answer.';
}
