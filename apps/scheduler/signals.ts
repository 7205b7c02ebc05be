import { randomUUID } from 'node:crypto';
import { explain } from '../../core/errors.ts';
import { OPENING_TIME } from '../../core/market/calendar.ts';
import { dateInNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import { counted } from '../../core/report/numbers.ts';
import { inTransaction } from '../../db/database.ts';
import { storeDeliveries } from '../../db/live/deliveries.ts';
import { alone } from '../../db/live/lock.ts';
import { findRunOf, listOpenRounds, type Round, updateRound } from '../../db/live/rounds.ts';
import type { RunProgress } from '../../db/runs/run-progress.ts';
import {
  readSignal,
  type Signal,
  type SignalRow,
  signalColumns,
  summaryOf,
  writeSignal,
} from '../operations/results/live-signal.ts';
import { progressOf } from '../operations/runs/status.ts';
import type { Scheduler } from './open-scheduler.ts';

const DAY_MS = 86_400_000;
const LEAD_ON_THE_OPEN_MS = 300_000;
const ROWS_PER_CALL = 1000;

/** Signals each round that is scored, or has waited long enough. `all` also looks at those looked at just now. */
export async function publishSignals(scheduler: Scheduler, all = false): Promise<void> {
  const { db } = scheduler.session.pipeline;
  const only = all ? {} : { dueBy: new Date() };
  if ((await listOpenRounds(db, only)).length === 0) return;
  await alone(db, 'signals', async () => {
    // Newest first, since today's signal is the one that a desk waits for.
    for (const round of (await listOpenRounds(db, only)).reverse()) await publish(scheduler, round);
  });
}

async function publish(scheduler: Scheduler, round: Round): Promise<void> {
  const { db } = scheduler.session.pipeline;
  const run = await findRunOf(db, round);
  const scoring = run && { run, progress: await progressOf(db, run) };
  if (scoring && isAtWork(scoring.progress) && Date.now() < deadlineOf(round, scheduler.settings.signalWait))
    return;

  const signal = await readSignal(db, round, scoring);
  const told = new Set(round.signalled);
  const fresh = signal.rows.filter(({ id }) => !told.has(id));
  const isNews = signal.status !== round.signal || fresh.length > 0;
  const written =
    (round.written && !isNews && signal.cause === round.signalCause) || (await write(scheduler, signal));
  const isFinal = written && !scoring?.progress.unscored && !scoring?.progress.provisional;
  const stored = await inTransaction(db, async (tx) => {
    const current = await updateRound(tx, round, {
      signal: signal.status,
      signalCause: signal.cause,
      signalled: signal.rows.map(({ id }) => id),
      written,
      lookAt: isFinal ? null : nextLookAt(round),
    });
    if (current && isNews && scheduler.webhook) await storeDeliveries(tx, round.id, callsFor(signal, fresh));
    return current;
  });
  if (stored && isNews) tell(scheduler, signal);
}

/** A round with a filing that has failed for good stays open, so an old one is looked at only now and then. */
function nextLookAt({ startedAt }: Round): Date {
  return new Date(Date.now() + (Date.now() - startedAt.getTime() < DAY_MS ? 15_000 : 600_000));
}

function isAtWork({ unscored, failed, active, queues }: RunProgress): boolean {
  const hasWork = queues.some(({ leadsToPrediction, waiting }) => waiting > 0 && leadsToPrediction);
  return active && hasWork && unscored > failed;
}

/** However long the wait is set, a round that began well before the open signals what it has before it. */
function deadlineOf({ startedAt }: Round, waitSeconds: number): number {
  const started = startedAt.getTime();
  const lastCall = instantAt(dateInNewYork(started), OPENING_TIME, NEW_YORK) - LEAD_ON_THE_OPEN_MS;
  return Math.min(started + waitSeconds * 1000, lastCall > started ? lastCall : Number.POSITIVE_INFINITY);
}

/** A full disk holds up neither the record nor the webhook. */
async function write({ session, settings }: Scheduler, signal: Signal): Promise<boolean> {
  try {
    await writeSignal(settings.signals, signal);
    return true;
  } catch (error) {
    const facts = { round: signal.round.name, cause: explain(error) };
    session.pipeline.log.error(facts, 'the signal cannot be written, and will be tried again');
    return false;
  }
}

/** Each row is posted once: a later call for the same round carries only what is new. */
function callsFor(signal: Signal, fresh: SignalRow[]): string[] {
  const columns = signalColumns(signal.roster);
  const parts = Math.max(1, Math.ceil(fresh.length / ROWS_PER_CALL));
  return Array.from({ length: parts }, (_, part) => {
    const rows = fresh
      .slice(part * ROWS_PER_CALL, (part + 1) * ROWS_PER_CALL)
      .map((row, at) => Object.fromEntries(columns.map(([name, cell]) => [name, cell(row, at)])));
    return JSON.stringify({ id: randomUUID(), ...summaryOf(signal), part: part + 1, parts, rows });
  });
}

function tell({ session }: Scheduler, { round, status, cause, rows, unscored }: Signal): void {
  const { log } = session.pipeline;
  const excluded = unscored.filter(({ state }) => state === 'excluded');
  const facts = { round: round.name, status, scored: rows.length, excluded: excluded.length };
  const scored = `${counted(rows.length, 'disclosure')} scored`;
  const headline = {
    complete: `${scored}, ${excluded.length} excluded`,
    nothing_filed: 'nothing new was filed',
    incomplete: `incomplete, with ${scored}`,
    feed_failed: `the feed failed, with ${scored}`,
  }[status];
  if (cause) log.warn({ ...facts, cause }, `${round.name}: ${headline}`);
  else log.info(facts, `${round.name}: ${headline}`);
  // On EDGAR an excluded filing only lacks the items asked for. In a folder it is a file to mend.
  if (round.through !== null || round.signal === 'incomplete' || round.signalled.length > 0) return;
  for (const { origin, problem } of excluded.slice(0, 20))
    log.warn({ round: round.name, cause: `${origin}: ${problem}` }, 'not scored');
}
