import { newerCleanerNotice } from '../../core/disclosure/clean.ts';
import { explain, InputError } from '../../core/errors.ts';
import { whyUnservable } from '../../core/evaluation/extras.ts';
import { printable } from '../../core/report/printable.ts';
import { type FeedState, type RoundKind, TIMED_KINDS, type TimedKind } from '../../core/schedule.ts';
import type { Database } from '../../db/database.ts';
import { alone, type StillAlone } from '../../db/live/lock.ts';
import {
  beginRound,
  endTry,
  findLatestRound,
  findRunOf,
  listOpenRounds,
  listReadingRounds,
  loadCursor,
  ROUND_REQUEST,
  type Round,
} from '../../db/live/rounds.ts';
import { loadSourcesOf } from '../../db/results/aggregators.ts';
import { freeFinishedRuns, openPriceTasks, retryFailedPrices } from '../../db/runs/missing-returns.ts';
import { type Run, setRunState } from '../../db/runs/runs.ts';
import { chooseLiveSetup, type LiveSetup } from '../operations/models/live-setup.ts';
import { askAgain, openRequested } from '../operations/runs/open-run.ts';
import type { Scheduler } from './open-scheduler.ts';
import { datesToList, dayOf, dueTry, latestSlot, mayRetry } from './timetable.ts';

/** How far back a round asks for missing prices and retries failed work, from the round before it. */
const RECENT_MS = 14 * 86_400_000;

export type RoundPlan = LiveSetup & Pick<Scheduler, 'pricing'> & { notices: string[] };

type Try = Pick<Round, 'kind' | 'dueAt' | 'tries'>;

/** Runs every round that the record says is due. Calling it more often, or from two hosts, changes nothing. */
export async function runDueRounds(scheduler: Scheduler): Promise<void> {
  const { db } = scheduler.session.pipeline;
  await withFeed(scheduler, async (stillAlone) => {
    for (const kind of TIMED_KINDS) {
      const now = Date.now();
      const due = dueTry(latestSlot(kind, scheduler.timetable, now), await findLatestRound(db, kind), now);
      if (due) await runRound(scheduler, { kind, ...due }, stillAlone);
    }
    if (!(await scheduler.feed.hasNews?.())) return;
    const last = await findLatestRound(db, 'folder');
    const failed = last?.feed === 'read' ? undefined : last;
    if (failed && !mayRetry(failed, Date.now())) return;
    await runRound(
      scheduler,
      { kind: 'folder', dueAt: new Date(), tries: (failed?.tries ?? 0) + 1 },
      stillAlone,
    );
  });
}

/** Undefined while another scheduler is in a round. */
export function runRoundNow(scheduler: Scheduler, kind: TimedKind): Promise<Round | undefined> {
  return withFeed(scheduler, (stillAlone) =>
    runRound(scheduler, { kind, dueAt: new Date(), tries: 1 }, stillAlone),
  );
}

/** One such round at a time across all hosts, so that no two take the same filing for new. */
function withFeed<T>(
  { session }: Scheduler,
  work: (stillAlone: StillAlone) => Promise<T>,
): Promise<T | undefined> {
  const { db } = session.pipeline;
  return alone(db, 'rounds', async (stillAlone) => {
    for (const round of await listReadingRounds(db)) {
      const feedCause = 'the scheduler was stopped while it read the feed.';
      await endTry(db, round, { feed: 'failed', feedCause, notices: [] });
    }
    return work(stillAlone);
  });
}

async function runRound(scheduler: Scheduler, attempt: Try, stillAlone: StillAlone): Promise<Round> {
  const { session, settings, feed } = scheduler;
  const { db, log } = session.pipeline;
  const { kind } = attempt;
  const day = dayOf(kind, attempt.dueAt.getTime());
  const dates = settings.watchFolder
    ? { since: null, through: null }
    : datesToList(kind as TimedKind, day, await loadCursor(db));
  if (attempt.tries === 1) await tidyUp(scheduler, kind);
  const round = await beginRound(db, `${kind}-${day}`, { ...attempt, ...dates });
  log.info({ round: round.name, ...dates, tries: round.tries }, `round ${round.name} begins`);

  let [state, causes, notices] = ['failed' as FeedState, [] as string[], [] as string[]];
  try {
    const news = await feed.read(round);
    ({ gaps: causes, notices } = news);
    if (news.load) {
      if (causes.length === 0) state = 'held';
      const plan = await planRound(scheduler, notices);
      ({ notices } = plan);
      await stillAlone();
      const run = await openRoundRun(db, round.name, plan);
      await news.load(run);
      await openPriceTasks(db, { run: run.id });
    }
    if (causes.length === 0) state = 'read';
  } catch (error) {
    session.lifetime.signal.throwIfAborted();
    causes = [...causes, explain(error)];
  }
  const feedCause = printable(causes.join(' ')) || null;
  await stillAlone();
  await endTry(db, round, { feed: state, feedCause, notices: notices.map(printable) });
  for (const cause of notices) log.warn({ round: round.name, cause }, 'notice');
  if (feedCause) {
    const what = state === 'held' ? 'the new filings cannot be submitted' : 'the feed failed';
    log.error({ round: round.name, cause: feedCause }, `${what}, and will be tried again`);
  }
  return round;
}

/** How a round that began now would score its rows. */
export async function planRound(
  { session, settings, pricing }: Scheduler,
  notices: string[],
): Promise<RoundPlan> {
  const live = await chooseLiveSetup(session, settings);
  const lacking = whyUnservable((await loadSourcesOf(session.pipeline.db, live.aggregator)).features, null);
  if (lacking && !settings.watchFolder)
    throw new InputError(
      `${lacking}, which EDGAR does not give; promote one without --feature, or use --watch-folder.`,
    );
  return { ...live, pricing, notices: notices.concat(newerCleanerNotice(live.frozen.setup.cleaner) ?? []) };
}

/** The round loads its rows itself. */
export function openRoundRun(db: Database, name: string, { frozen, ...facts }: RoundPlan): Promise<Run> {
  const request = { ...facts, name, inputs: name, request: ROUND_REQUEST, load: async () => {} };
  return openRequested(db, frozen, { ...request, kind: 'live' }, false);
}

/** Asks for the recent returns that any run still lacks, and gives recent rounds' failed work new tries. */
async function tidyUp({ session }: Scheduler, kind: RoundKind): Promise<void> {
  // A folder may get a file every minute, and prices change once a day.
  if (kind === 'folder') return;
  const { db } = session.pipeline;
  const before = await findLatestRound(db, kind);
  const since = new Date((before?.startedAt.getTime() ?? Date.now()) - RECENT_MS);
  await freeFinishedRuns(db);
  await retryFailedPrices(db, since);
  await openPriceTasks(db, { releasedSince: since });
  for (const round of await listOpenRounds(db, { startedSince: since })) {
    const run = await findRunOf(db, round);
    if (run?.halted) await setRunState(db, run.id, 'active');
    if (run) await askAgain(db, run);
  }
}
