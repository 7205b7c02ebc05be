import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { onTestFinished, vi } from 'vitest';
import { schedulerCommand } from '../../apps/cli/commands/operate.ts';
import { chooseLiveSetup } from '../../apps/operations/models/live-setup.ts';
import { withPipeline } from '../../apps/runtime/connections.ts';
import { openScheduler } from '../../apps/scheduler/open-scheduler.ts';
import { runDueRounds } from '../../apps/scheduler/rounds.ts';
import { publishSignals } from '../../apps/scheduler/signals.ts';
import { EVERY_ROLE } from '../../apps/worker/roles.ts';
import { serveRoles } from '../../apps/worker/serve-roles.ts';
import { instantAt, NEW_YORK } from '../../core/market/time.ts';
import { listRounds } from '../../db/live/rounds.ts';
import { promoteAggregator, storeAggregator } from '../../db/results/aggregators.ts';
import { storeSpec } from '../../db/runs/setups.ts';
import { installation, until } from './installation.ts';

export const newYork = (time) => instantAt(time.slice(0, 10), time.slice(11), NEW_YORK);

/** Sets this process's clock, which then runs on. Timers and the database keep real time. */
export function setClock(time) {
  if (!vi.isFakeTimers()) {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => vi.useRealTimers());
  }
  vi.setSystemTime(newYork(time));
}

/** An installation whose workers and schedulers run inside the test, so that they share its clock. */
export async function liveDesk({ at, args = ['--tickers', 'AAA,BBB'], workers = true, ...options }) {
  setClock(at);
  const firms = [1, 2, 3].map((cik) => ({ cik, ticker: 'ABC'[cik - 1].repeat(3) }));
  const site = await installation({ ...options, edgar: { firms, ...options.edgar } });
  const signals = join(site.folder, 'signals');
  const logs = [];

  function flagsOf(more) {
    for (const [name, value] of Object.entries(site.env)) vi.stubEnv(name, value);
    const command = schedulerCommand().action(() => {});
    command.parse(['--signals', signals, '--drain', '1', ...args, ...more], { from: 'user' });
    vi.unstubAllEnvs();
    return command.opts();
  }

  /** A process of its own, as far as the record can tell. */
  async function open(more = []) {
    const flags = flagsOf(more);
    let [leave, ended] = [null, null];
    const session = await new Promise((resolve, reject) => {
      ended = withPipeline(flags, (opened) => {
        resolve(opened);
        return new Promise((done) => {
          leave = done;
        });
      }).catch(reject);
    });
    session.pipeline.log = pino({ level: 'debug' }, { write: (line) => logs.push(JSON.parse(line)) });
    const close = () => {
      leave();
      return ended;
    };
    onTestFinished(close);
    return { session, flags, close };
  }

  const { session, flags } = await open();
  const { db } = session.pipeline;
  const startWorkers = (stages = EVERY_ROLE) => serveRoles(session, stages, flags);
  if (workers) await startWorkers();
  const desk = await openScheduler(session, flags);
  const rounds = async () => (await listRounds(db, null)).reverse();
  const signalled = (wanted = desk) =>
    until(async () => {
      await publishSignals(wanted, true);
      return (await rounds()).every(({ status }) => status !== 'scoring' && status !== 'listing');
    });
  return {
    ...site,
    db,
    desk,
    logs,
    open,
    rounds,
    signalled,
    startWorkers,
    /** What a scheduler does on waking at that time. */
    async wakeAt(time, wanted = desk) {
      setClock(time);
      await runDueRounds(wanted);
      await signalled(wanted);
    },
    rows: (round) => (existsSync(join(signals, `${round}.csv`)) ? site.csv('signals', `${round}.csv`) : null),
    summary: (round) => JSON.parse(readFileSync(join(signals, `${round}.json`), 'utf8')),
  };
}

/** Puts in service an aggregator whose agents' model no worker has. */
export async function promoteUnserved({ db, desk }) {
  const { frozen } = await chooseLiveSetup(desk.session, desk.settings);
  const spec = JSON.parse(JSON.stringify(frozen.setup).replaceAll('test-model', 'other-model'));
  const model = { c: 1, intercept: 1, terms: [] };
  const row = {
    key: 'other',
    runs: [],
    setup: await storeSpec(db, spec),
    target: 'tradable',
    model,
    record: {},
  };
  await promoteAggregator(db, (await storeAggregator(db, row)).version);
}
