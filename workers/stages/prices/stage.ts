import { sql } from 'drizzle-orm';
import type { Pricing } from '../../../core/run.ts';
import { type FoundReturns, storeOutcomes } from '../../../db/runs/members.ts';
import { loadUnlabelled, openPriceTasks, PRICES_QUEUE_PREFIX } from '../../../db/runs/missing-returns.ts';
import { loadRuns, type Run } from '../../../db/runs/runs.ts';
import { tasks } from '../../../db/schema/queues.ts';
import type { Stage } from '../../queue/stage.ts';
import type { Host } from '../host.ts';
import { type Labelling, labelWith } from './label.ts';

const role = 'prices';

/** Asks a provider for one ticker's prices. It stores the returns that a run's rows of that ticker lack. */
export const prices: Stage<Labelling, FoundReturns, Host> = {
  role,
  namesIn: (run) => (run.pricing ? [role] : []),
  tasks: {
    areRows: false,
    // It waits for the run's downloads, so that one request for each ticker labels all its filings.
    mayStart: sql`run.imported
      and not exists (select from ${tasks} d where d.run = run.id and d.stage = 'ingest' and d.state = 'ready')`,
  },

  async load(db, claimed) {
    const runs = await loadRuns(
      db,
      claimed.map(({ run }) => run as number),
    );
    return Promise.all(
      claimed.map(async ({ run, spec: ticker }) => {
        const { benchmark } = (runs.get(run as number) as Run).pricing as Pricing;
        return { ticker, benchmark, rows: await loadUnlabelled(db, run as number, ticker) };
      }),
    );
  },

  serve: async ({ serves, openPriceProviders }) =>
    Object.entries(serves(role) ? await openPriceProviders() : {}).map(([name, provider]) => ({
      name: role,
      queue: PRICES_QUEUE_PREFIX + name,
      concurrency: 3,
      handle: labelWith(provider),
    })),

  async store(tx, done) {
    for (const { task, result } of done) {
      await storeOutcomes(tx, task.run as number, result);
      // A retried download may have added a row meanwhile.
      await openPriceTasks(tx, { run: task.run as number, ticker: task.spec, firstTime: true });
    }
  },
};
