import { sql } from 'drizzle-orm';
import { newerCleanerNotice } from '../../../core/disclosure/clean.ts';
import { servedAs } from '../../../core/panel/agent-names.ts';
import type { ModelOffer, ModelSpec, Setup } from '../../../core/setup.ts';
import { type Reading, storeReadings } from '../../../db/results/readings.ts';
import { loadSources, type PackedSource } from '../../../db/runs/disclosures.ts';
import { addNotice } from '../../../db/runs/runs.ts';
import { abortable } from '../../abortable.ts';
import { modelQueue, type Stage } from '../../queue/stage.ts';
import { counterFor, type Host, offerOf, poolLimit } from '../host.ts';
import { Cleaner } from './cleaner.ts';

const role = 'preprocess';

/** Cleans a disclosure's source and cuts it to the budget. It stores a reading. */
export const preprocess: Stage<PackedSource & { setup: Setup }, Reading, Host> = {
  role,
  tasksPerJob: 16,
  gatherMs: 30,
  tasks: {
    stored: sql`r.disclosure is not null`,
    missing: (isRead: boolean, { setup }) =>
      isRead ? [] : [{ name: role, queue: queueOf(setup.tokenizers) }],
  },

  async load(db, tasks, specs) {
    const sources = await loadSources(
      db,
      tasks.map(({ subject }) => subject),
    );
    return Promise.all(
      tasks.map(async ({ subject, setup }) => ({
        ...(sources.get(subject) as PackedSource),
        setup: await specs.setup(db, setup),
      })),
    );
  },

  /** A text that must be cut by a model's own tokenizer is cut wherever that model can be reached. */
  serve({ serves, agents, defer }) {
    const models = Object.values(agents);
    const pools = [...(serves(role) ? [['estimate' as const]] : []), ...poolsAmong(agents)];
    const cleaner = new Cleaner();
    defer(() => cleaner.close());
    return pools.map((tokenizers) => {
      const countTokens = tokenizers.some(isModel) ? counterFor(tokenizers, models) : null;
      return {
        name: role,
        queue: queueOf(tokenizers),
        // Enough to keep the cleaner busy while the database answers, with few sources in memory.
        concurrency: 10,
        handle: (input, signal) => abortable(cleaner.read(input, countTokens), signal),
      };
    });
  },

  async store(tx, done) {
    await storeReadings(
      tx,
      done.map(({ task, result }) => ({ ...task, ...result })),
    );
    for (const [hash, { cleaner }] of new Map(done.map(({ task, input }) => [task.setup, input.setup]))) {
      const notice = newerCleanerNotice(cleaner);
      const subjects = done.flatMap(({ task }) => (task.setup === hash ? task.subject : []));
      if (notice) await addNotice(tx, hash, subjects, notice);
    }
  },
};

/** The tokenizers of each panel that these models can make, since a panel may leave out any agent. */
function poolsAmong(agents: Host['agents']): Setup['tokenizers'][] {
  const models = new Map(Object.entries(agents).map(([agent, model]) => [servedAs(agent), offerOf(model)]));
  let panels: ModelOffer[][] = [[]];
  for (const offer of models.values()) panels = panels.flatMap((panel) => [panel, [...panel, offer]]);
  const pools = panels.map((panel) => poolLimit(panel).tokenizers).filter((pool) => pool.some(isModel));
  return [...new Map(pools.map((pool) => [queueOf(pool), pool])).values()];
}

function isModel(tokenizer: ModelSpec | 'estimate'): tokenizer is ModelSpec {
  return tokenizer !== 'estimate';
}

function queueOf(tokenizers: Setup['tokenizers']): string {
  const model = tokenizers.find(isModel);
  return model ? modelQueue(role, model, tokenizers) : role;
}
