import { createBullBoard } from '@bull-board/api';
import { BullMQAdapter } from '@bull-board/api/bullMQAdapter';
import { ExpressAdapter } from '@bull-board/express';
import type { Job, Queue } from 'bullmq';
import { type Express, Router } from 'express';
import { rowName } from '../../core/disclosure/left-out.ts';
import { OutageError } from '../../core/errors.ts';
import { firstFew } from '../../core/quoted.ts';
import type { Queries } from '../../db/database.ts';
import { listQueueNames } from '../../db/queue/workers.ts';
import { listRowsOfTasks } from '../../db/runs/left-out.ts';
import type { Pipeline } from './runner.ts';
import { SCHEDULE_QUEUE } from './schedule.ts';

const OUTSIDE_LINK = /<link[^>]+href="https:[^>]*>/g;
const NO_EDITS = 'Jobs come from the record, and cannot be added or edited here.';

/** A job holds only the ids of its tasks, so their rows are looked up when it is shown. */
class NamedJobs extends BullMQAdapter {
  constructor(
    private readonly db: Queries,
    queue: Queue,
  ) {
    super(queue);
  }

  override async getJob(id: string): Promise<Job | undefined> {
    const job = await super.getJob(id);
    return job && (await this.named([job]))[0];
  }

  override async getJobs(...choice: Parameters<BullMQAdapter['getJobs']>): Promise<Job[]> {
    return this.named((await super.getJobs(...choice)).filter(Boolean));
  }

  private async named(jobs: Job[]): Promise<Job[]> {
    const tasksIn = (job: Job): number[] => job.data?.tasks ?? [];
    const found = await listRowsOfTasks(this.db, jobs.flatMap(tasksIn));
    for (const job of jobs) {
      const rows = found
        .filter(({ task }) => tasksIn(job).includes(task))
        .map((row) => `${rowName(row)} in ${row.run}`);
      if (rows.length > 0)
        Object.assign(job, { name: `${job.name}: ${firstFew(rows, 1)}`, data: { rows, ...job.data } });
    }
    return jobs;
  }
}

/** Bull Board, to be mounted at `basePath`. A queue joins it once the record names it. */
export function queueBoard({ db, broker }: Pipeline, basePath: string): Router {
  const serverAdapter = new ExpressAdapter().setBasePath(basePath);
  const uiConfig = {
    boardTitle: 'Tribunal',
    hideDocsLink: true,
    jobDetails: { defaultTab: 'Error' as const },
  };
  const { addQueue } = createBullBoard({ queues: [], serverAdapter, options: { uiConfig } });
  const board: Express = serverAdapter.getRouter();
  const shown = new Set<string>();

  return Router()
    .use('/api', async (request, response, next) => {
      if (request.method === 'POST' || request.method === 'PATCH')
        return void response.status(403).json({ error: NO_EDITS });
      if (broker.trouble) throw new OutageError(`the queues wait on ${broker.trouble}`);
      for (const name of [...(await listQueueNames(db)), SCHEDULE_QUEUE])
        if (shown.size < shown.add(name).size) addQueue(new NamedJobs(db, broker.queue(name)));
      next();
    })
    .use((_request, response, next) => {
      // Its page links Google's fonts, and no option turns that off.
      response.render = (view: string, options?: object): void =>
        board.render(view, options, (error, html) =>
          error ? next(error) : response.send(html.replace(OUTSIDE_LINK, '')),
        );
      next();
    })
    .use(board);
}
