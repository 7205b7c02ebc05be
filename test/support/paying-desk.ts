import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { workerCommand } from '../../apps/cli/commands/operate.ts';
import { backfillCommand } from '../../apps/cli/commands/score.ts';
import { carryOut, planRun } from '../../apps/operations/runs/run.ts';
import { statusOf } from '../../apps/operations/runs/status.ts';
import { steer } from '../../apps/operations/runs/steer.ts';
import { withPipeline } from '../../apps/runtime/connections.ts';
import { serveRoles } from '../../apps/worker/serve-roles.ts';
import { listLiveWorkers } from '../../db/queue/workers.ts';
import { findRun } from '../../db/runs/runs.ts';
import { scratchFolder } from './cli.ts';
import { untilCounted } from './installation.ts';
import { freshDatabase } from './stores.ts';

/** A dollar for a thousand prompt tokens, and four for as many of a reply. */
export const PRICES = ['--input-price', '1000', '--output-price', '4000'];

export function dollarsFor(usages) {
  return usages.reduce((sum, usage) => sum + (usage.prompt_tokens + 4 * usage.completion_tokens) / 1000, 0);
}

/** A record with a model server, whose commands and workers run inside the test, each with connections of its own. */
export async function payingDesk(server) {
  const folder = scratchFolder();
  const database = await freshDatabase();
  const common = ['--database-url', database.url, '--llm-url', server.url, '--no-finbert'];
  const flagsOf = (command, args) =>
    command
      .action(() => {})
      .parse([...args, ...common, '--log-level', 'silent'], { from: 'user' })
      .opts();

  async function open(flags) {
    const [stopping, dropping] = [new AbortController(), new AbortController()];
    const stop = { signal: stopping.signal, dropping: dropping.signal };
    let ended = null;
    const session = await new Promise((resolve, reject) => {
      const work = (opened) => resolve(opened) ?? opened.lifetime.stopped;
      ended = withPipeline(flags, work, { stop }).catch(reject);
    });
    /** Drops what is in flight. */
    const close = () => {
      stopping.abort();
      dropping.abort();
      return ended;
    };
    onTestFinished(close);
    return { session, close };
  }

  const { db } = (await open(flagsOf(workerCommand(), ['all']))).session.pipeline;
  const status = async (name) => statusOf(db, await findRun(db, name), await listLiveWorkers(db));
  function write(name, rows) {
    const path = join(folder, `${name}.jsonl`);
    writeFileSync(path, rows.map((row) => JSON.stringify(row)).join('\n'));
    return path;
  }
  return {
    db,
    folder,
    common,
    status,
    write,
    query: database.query,
    async worker(roles, ...args) {
      const flags = flagsOf(workerCommand(), [...roles, ...args]);
      const opened = await open(flags);
      await serveRoles(opened.session, roles, flags);
      return opened;
    },
    /** `work` stands for what the command does with its plan. */
    async backfill(name, rows, args = [], work = carryOut) {
      const flags = { ...flagsOf(backfillCommand(), ['--name', name, ...args]), kind: 'backfill' };
      const plan = await planRun([write(name, rows)], flags);
      return withPipeline(flags, (session) => work(session, plan, flags));
    },
    steer: async (name, action, options) => steer(db, await findRun(db, name), action, options),
    async reaches(name, state) {
      await untilCounted(async () => (await status(name)).state === state);
      await untilCounted(async () => (await status(name)).spending.reserved_dollars === 0);
      return status(name);
    },
  };
}
