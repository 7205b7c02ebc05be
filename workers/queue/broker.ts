import {
  createPostgresBackend,
  createRedisBackend,
  type Job,
  type Queue,
  runMigrations,
  type Worker,
  withBackend,
} from 'bullmq';
import { Redis } from 'ioredis';
import type pg from 'pg';
import type { Logger } from 'pino';
import { z } from 'zod';
import { chunksOf, groupBy } from '../../core/collections.ts';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import { openPool } from '../../db/database.ts';
import type { FailedTask, QueuedTask } from '../../db/queue/tasks.ts';

/** A job with a `cause` shows a failed task in Bull Board. It fails once, and after that asks for a `retry`. */
const JobData = z.object({
  tasks: z.array(z.number().int()),
  cause: z.string().optional(),
  retry: z.boolean().optional(),
});

// Tries are counted in Postgres, so BullMQ keeps no finished job and never gives up on a stalled one.
const JOB_OPTIONS = { removeOnComplete: true, removeOnFail: true };
const WORKER_OPTIONS = {
  // Short, since a job that a worker has let go keeps its task out of the queue until its lock ends.
  // A job that runs twice is harmless: the claim in Postgres decides.
  lockDuration: 6000,
  stalledInterval: 2000,
  maxStalledCount: 1_000_000,
  runRetryDelay: 1000,
};

/** Of BullMQ on Postgres. A new connection costs as much as dozens of queries, so those share a few. */
const CONNECTIONS = { forQueries: 3, most: 20 };
const WRITE_EVERY_MS = 1000;
const REDIS_SILENCE_MS = 10_000;

type TasksPerJob = (stage: string) => number | undefined;

/** The tasks are of one queue. Urgent ones share no job with the others. */
function jobsFor(tasks: QueuedTask[], tasksPerJob: TasksPerJob): Parameters<Queue['addBulk']>[0] {
  return [...groupBy(tasks, ({ urgent }) => urgent)].flatMap(([urgent, own]) => {
    const { stage } = own[0] as QueuedTask;
    return [...chunksOf(own, tasksPerJob(stage) ?? 1)].map((chunk) => {
      const ids = chunk.map(({ id }) => id);
      // An urgent job has an id of its own, since its task may already be far back in the queue.
      const jobId = `${urgent ? 'urgent' : 'task'}-${ids[0]}${ids.length > 1 ? `-to-${ids.at(-1)}` : ''}`;
      return { name: stage, data: { tasks: ids }, opts: { ...JOB_OPTIONS, jobId, lifo: urgent } };
    });
  });
}

interface Backend {
  classes: ReturnType<typeof withBackend<never, unknown>>;
  options: { connection: unknown; prefix?: string };
  /** Why no job can be added now, if none can. */
  trouble(): string | null;
  makeRoomForWorker?(): void;
  close(): Promise<void>;
}

/** BullMQ, on Redis or on Postgres. A job holds only the ids of its tasks. */
export class Broker {
  private readonly queues = new Map<string, Queue>();

  constructor(
    private readonly backend: Backend,
    private readonly log: Logger,
  ) {}

  get trouble(): string | null {
    return this.backend.trouble();
  }

  /** False while a command would be refused, or would only wait for the connection to come back. */
  get isUp(): boolean {
    return this.trouble === null;
  }

  /** A task that is already in its queue stays there once. A lost enqueue is made good by the sweep. */
  async enqueue(tasks: QueuedTask[], tasksPerJob: TasksPerJob): Promise<void> {
    if (!this.isUp) return;
    const byQueue = [...groupBy(tasks, ({ queue }) => queue)];
    await Promise.all(byQueue.map(([name, own]) => this.queue(name).addBulk(jobsFor(own, tasksPerJob))));
  }

  waiting(queue: string): Promise<number> {
    return this.queue(queue).getWaitingCount();
  }

  /** Makes the queue's failed jobs those of these tasks, so that Bull Board shows them and can retry them. */
  async showFailures(name: string, failed: FailedTask[]): Promise<void> {
    const queue = this.queue(name);
    const shown = new Set(await queue.getRanges(['failed']));
    const missing = failed.filter(({ id }) => !shown.delete(`failed-${id}`));
    for (const stale of shown) await queue.remove(stale);
    if (missing.length === 0) return;
    await queue.addBulk(
      missing.map(({ id, stage, error }) => ({
        name: stage,
        data: { tasks: [id], cause: error ?? 'unknown' },
        opts: { removeOnComplete: true, jobId: `failed-${id}`, lifo: true },
      })),
    );
  }

  consume(
    queue: string,
    concurrency: number,
    work: (tasks: number[], retry: boolean) => Promise<void>,
  ): Worker {
    const process = async (job: Job): Promise<void> => {
      const { tasks, cause, retry = false } = JobData.parse(job.data);
      if (cause === undefined) return work(tasks, retry);
      await job.updateData({ tasks, retry: true });
      throw Object.assign(new Error(cause), { stack: cause });
    };
    this.backend.makeRoomForWorker?.();
    const worker = new this.backend.classes.Worker(queue, process as never, {
      ...this.backend.options,
      ...WORKER_OPTIONS,
      concurrency,
    }) as unknown as Worker;
    worker.on('failed', (job, error) => {
      if (!job?.data.retry) this.log.warn({ queue, cause: rootCauseOf(error) }, 'job left to the sweep');
    });
    return worker.on('error', (error) => this.log.debug({ queue, cause: rootCauseOf(error) }, 'queue error'));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.queues.values()].map((queue) => queue.close()));
    await this.backend.close();
  }

  queue(name: string): Queue {
    let queue = this.queues.get(name);
    if (!queue) {
      queue = new this.backend.classes.Queue(name, this.backend.options) as unknown as Queue;
      queue.on('error', (error) => this.log.debug({ queue: name, cause: rootCauseOf(error) }, 'queue error'));
      this.queues.set(name, queue);
    }
    return queue;
  }
}

export async function postgresBackend(config: pg.PoolConfig): Promise<Backend> {
  // One pool for all queues, which would otherwise open one each. Every worker keeps one to LISTEN on.
  // A lost job is found again by the sweep, so writes to the queues need not wait for the disk.
  const options = '-c search_path=bullmq -c jit=off -c synchronous_commit=off';
  const pool = openPool({ ...config, max: CONNECTIONS.forQueries, options });
  const client = await pool.connect();
  await runMigrations(client).finally(() => client.release());
  return {
    classes: withBackend(createPostgresBackend) as Backend['classes'],
    options: { connection: pool.setMaxListeners(0) },
    trouble: () => null,
    makeRoomForWorker() {
      pool.options.max = Math.min(pool.options.max + 1, CONNECTIONS.most);
    },
    close: () => pool.end(),
  };
}

/** `namespace` keeps apart the queues of two databases that share one Redis. */
export async function redisBackend(url: string, namespace: string): Promise<Backend> {
  const redis = new Redis(url, {
    maxRetriesPerRequest: null,
    lazyConnect: true,
    enableAutoPipelining: true,
  }).setMaxListeners(0);
  let lastError: unknown;
  redis.on('error', (error) => {
    lastError = error;
  });
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    throw new InputError(`cannot use Redis (${rootCauseOf(lastError ?? error)}); check REDIS_URL.`);
  }
  const prefix = `tribunal:${namespace}`;
  // A Redis that is full, read-only or frozen keeps its connections, so only a write shows it.
  let refusal: string | null = null;
  let askedAt: number | null = null;
  const tryWriting = async (): Promise<void> => {
    if (askedAt !== null) return;
    askedAt = performance.now();
    refusal = await redis
      .set(`${prefix}:writable`, 1, 'PX', WRITE_EVERY_MS)
      .then(() => null, whyRedisRefuses);
    askedAt = null;
  };
  await tryWriting();
  const trying = setInterval(tryWriting, WRITE_EVERY_MS).unref();
  return {
    classes: withBackend(createRedisBackend) as Backend['classes'],
    options: { connection: redis, prefix },
    trouble() {
      if (redis.status !== 'ready') return 'Redis, which cannot be reached; start it.';
      const isSilent = askedAt !== null && performance.now() - askedAt > REDIS_SILENCE_MS;
      return isSilent ? 'Redis, which does not answer; restart it.' : refusal;
    },
    async close() {
      clearInterval(trying);
      redis.disconnect();
    },
  };
}

function whyRedisRefuses(error: unknown): string {
  const cause = rootCauseOf(error).replace(/\.$/, '');
  return cause.startsWith('OOM')
    ? 'Redis, which is out of memory; raise its maxmemory, or free some of it.'
    : `Redis, which refuses to write (${cause}); see its log.`;
}
