import { randomUUID } from 'node:crypto';
import { explain } from '../../core/errors.ts';
import { OPENING_TIME } from '../../core/market/calendar.ts';
import { dateInNewYork, instantAt, NEW_YORK } from '../../core/market/time.ts';
import type { Column } from '../../core/report/columns.ts';
import { counted } from '../../core/report/numbers.ts';
import { printable } from '../../core/report/printable.ts';
import { inTransaction, type Queries } from '../../db/database.ts';
import { storeDeliveries } from '../../db/live/deliveries.ts';
import { alone } from '../../db/live/lock.ts';
import type { LivePosition } from '../../db/live/positions.ts';
import { findRunOf, listOpenRounds, type Round, updateRound } from '../../db/live/rounds.ts';
import { storeSignalled } from '../../db/live/sightings.ts';
import type { RunProgress } from '../../db/runs/run-progress.ts';
import { causeOf } from '../../workers/tables/file-content.ts';
import {
  isOfFolder,
  readSignal,
  type Signal,
  type SignalRow,
  STILL_SCORING,
  signalColumns,
  summaryOf,
  writeSignal,
} from '../operations/results/live-signal.ts';
import { progressOf } from '../operations/runs/status.ts';
import type { Scheduler } from './open-scheduler.ts';
import { LIVE_POSITION_COLUMNS, updatePositions, writePositions } from './positions.ts';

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
  const { signalWait, poll } = scheduler.settings;
  const run = await findRunOf(db, round);
  const progress = run && (await progressOf(db, run));
  const goesOn = progress && isAtWork(progress) && Date.now() < deadlineOf(round, signalWait);
  if (goesOn && !mustTellNow(round, progress)) return;

  const signal = await readSignal(db, round, run && progress && { run, progress });
  if (poll && round.through !== null)
    signal.missed = signal.rows.length + signal.unscored.filter(({ state }) => state !== 'excluded').length;
  const told = new Set(round.signalled);
  const fresh = signal.rows.filter(({ id }) => !told.has(id));
  const isNews = signal.status !== round.signal || fresh.length > 0;
  const isCurrent = round.written && !isNews && signal.cause === round.signalCause;
  const isSettled = !progress?.unscored && !progress?.provisional;
  // Taken before the files are written, so that they and the record give one time.
  const now = Date.now();
  for (const row of fresh) row.signalledAt = now;
  const stored = await inTransaction(db, async (tx) => {
    const signalled = signal.rows.map(({ id }) => id);
    if (!(await updateRound(tx, round, { signal: signal.status, signalled }))) return false;
    if (run) await storeSignalled(tx, run, fresh, new Date(now));
    const moved = isCurrent
      ? []
      : await updatePositions(tx, [...fresh, ...signal.unjudged], scheduler.rules, now);
    const failure = isCurrent ? null : await write(scheduler, tx, signal);
    const hurries = goesOn && (isNews || !failure);
    await updateRound(tx, round, {
      signalCause: failure ?? signal.cause,
      written: !failure,
      lookAt: isSettled && !failure ? null : hurries ? round.lookAt : nextLookAt(round),
    });
    if ((isNews || moved.length > 0) && scheduler.webhook)
      await storeDeliveries(tx, round.id, callsFor(signal, fresh, moved));
    return true;
  });
  if (stored && isNews) tell(scheduler, signal);
}

/** Polled rows go out one by one, so a slow filing holds back no other. Nor does news of a failure wait for it. */
function mustTellNow({ kind, feed, signal, signalled }: Round, progress: RunProgress): boolean {
  if (kind !== 'poll') return false;
  const { found, excluded, unscored, queues } = progress;
  const isBlocked = queues.some(
    (queue) => queue.leadsToPrediction && queue.waiting > 0 && !queue.healthyWorkers,
  );
  return (
    found - excluded - unscored > signalled.length ||
    (feed === 'failed') !== (signal === 'feed_failed') ||
    ((isBlocked || feed === 'held') && signal !== 'incomplete')
  );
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
function deadlineOf({ kind, startedAt }: Round, waitSeconds: number): number {
  const started = startedAt.getTime();
  const lastCall = instantAt(dateInNewYork(started), OPENING_TIME, NEW_YORK) - LEAD_ON_THE_OPEN_MS;
  return Math.min(
    started + waitSeconds * 1000,
    kind !== 'poll' && lastCall > started ? lastCall : Number.POSITIVE_INFINITY,
  );
}

/** Gives what went wrong, or null. A full disk holds up neither the record nor the webhook. */
async function write({ session, settings }: Scheduler, tx: Queries, signal: Signal): Promise<string | null> {
  try {
    await writeSignal(settings.signals, signal);
    await writePositions(tx, settings.signals, [...signal.rows, ...signal.unjudged]);
    return null;
  } catch (error) {
    const facts = { round: signal.round.name, cause: explain(error) };
    session.pipeline.log.error(facts, 'the signal cannot be written, and will be tried again');
    return printable(`its files cannot be written to ${settings.signals} (${causeOf(error)}).`);
  }
}

/** Each row and each change of a position is posted once: a later call for the same round carries only what is new. */
function callsFor(signal: Signal, fresh: SignalRow[], moved: LivePosition[]): string[] {
  const parts = Math.max(1, Math.ceil(Math.max(fresh.length, moved.length) / ROWS_PER_CALL));
  return Array.from({ length: parts }, (_, part) => {
    const share = <Row>(columns: Column<Row>[], all: Row[]): object[] =>
      all
        .slice(part * ROWS_PER_CALL, (part + 1) * ROWS_PER_CALL)
        .map((row) => Object.fromEntries(columns.map(([name, cell]) => [name, cell(row)])));
    const rows = share(signalColumns(signal.roster), fresh);
    const positions = share(LIVE_POSITION_COLUMNS, moved);
    return JSON.stringify({ id: randomUUID(), ...summaryOf(signal), part: part + 1, parts, rows, positions });
  });
}

function tell({ session }: Scheduler, { round, status, cause, rows, unscored, missed }: Signal): void {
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
  if (missed) log.warn({ round: round.name, missed }, `the polls had missed ${counted(missed, 'filing')}`);
  // Polled rows go out while others are being scored, which is no trouble.
  if (round.kind === 'poll' && cause?.endsWith(STILL_SCORING))
    log.info(facts, `${round.name}: ${scored} so far`);
  else if (cause) log.warn({ ...facts, cause }, `${round.name}: ${headline}`);
  else log.info(facts, `${round.name}: ${headline}`);
  if (!isOfFolder(round) || round.signal === 'incomplete' || round.signalled.length > 0) return;
  for (const { origin, problem } of excluded.slice(0, 20))
    log.warn({ round: round.name, cause: `${origin}: ${problem}` }, 'not scored');
}
