import { isAtDailyLimit, isAtRunLimit } from '../../../core/spending.ts';
import { LOADING, listLiveWorkers } from '../../../db/queue/workers.ts';
import { listHaltedRuns } from '../../../db/runs/runs.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';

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
  const outages = new Set(
    workers.flatMap(({ outage }) => (outage === trouble || outage === LOADING ? [] : (outage ?? []))),
  );
  const stagesOn = (cause: string): string =>
    [...new Set(workers.flatMap(({ stage, outage }) => (outage === cause ? stage : [])))].join(', ');
  return [
    ...(trouble ? [{ kind: 'queues', cause: `All work waits on ${trouble}` } as const] : []),
    ...[...outages].map(
      (outage): Holdup => ({
        kind: isAtDailyLimit(outage) ? 'limit' : 'outage',
        cause: `A worker of ${stagesOn(outage)} waits on ${outage}`,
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
