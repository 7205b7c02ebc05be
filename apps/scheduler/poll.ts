import { isDeepStrictEqual } from 'node:util';
import { explain, InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import { previousTradingDay } from '../../core/market/calendar.ts';
import { returnDates } from '../../core/market/returns.ts';
import { formatNewYork } from '../../core/market/time.ts';
import { printable } from '../../core/report/printable.ts';
import type { FilingRules } from '../../core/run.ts';
import type { FeedState } from '../../core/schedule.ts';
import { openOf } from '../../core/trading/rules.ts';
import { inTransaction, type Queries } from '../../db/database.ts';
import { alone } from '../../db/live/lock.ts';
import { loadPollState, type PollState, storePollState } from '../../db/live/polls.ts';
import { findLatestRound, findRunOf, freeName, type Round, touchPollRound } from '../../db/live/rounds.ts';
import { storeSeen } from '../../db/live/sightings.ts';
import { type Run, updateRun } from '../../db/runs/runs.ts';
import { storeTexts } from '../../db/runs/texts.ts';
import { latestFilings } from '../../workers/clients/edgar/latest-filings.ts';
import type { ListedFiling } from '../../workers/clients/edgar/listing.ts';
import type { FeedEntry } from '../../workers/clients/edgar/replies.ts';
import { addFilings, type Universe } from '../operations/runs/edgar-rows.ts';
import { openEdgar } from '../worker/sources.ts';
import { newFilings, readFirms } from './feeds/edgar-feed.ts';
import type { Scheduler } from './open-scheduler.ts';
import { openRoundRun, planRound, type RoundPlan } from './rounds.ts';

const FIRMS_KEPT_MS = 600_000;
const SWEEP = { everyPolls: 10, longestMs: 300_000 };

/** The feed answered, and what it had could not be submitted. */
class NotSubmitted extends Error {}

/** Gives the function that polls EDGAR's latest filings once. It never waits for a timed round. */
export function poller(scheduler: Scheduler, everySeconds: number): () => Promise<void> {
  const { session, settings } = scheduler;
  const { db, log } = session.pipeline;
  const { signal } = session.lifetime;
  const client = openEdgar(db, settings);
  const sweepEveryMs = Math.min(SWEEP.everyPolls * everySeconds * 1000, SWEEP.longestMs);
  let firms: { universe: Universe; rules: FilingRules; at: number } | undefined;
  let sweptAt = 0;

  async function takeIn(entries: FeedEntry[]): Promise<void> {
    const seenAt = new Date();
    if (!firms || Date.now() - firms.at > FIRMS_KEPT_MS) {
      const universe = await readFirms(session, settings);
      firms = { universe, rules: await universe.rules(), at: Date.now() };
    }
    const { universe, rules } = firms;
    const filings = await newFilings(db, universe.choose(entries));
    if (filings.length === 0) return;
    await addToRound(scheduler, { filings, rules, seenAt, notices: universe.lacking }).catch((error) => {
      throw new NotSubmitted(explain(error));
    });
  }

  /** Each page is submitted as it comes, so the newest filings never wait for a sweep. Gives what to remember. */
  async function read(state: PollState | undefined): Promise<PollState> {
    // A desk that starts wants all that it can still trade, and nothing older.
    const isFirst = !state?.readAt;
    const since = isFirst ? lastOpen() : (state.since?.getTime() ?? 0);
    const after = isFirst ? since : (state.newestAt?.getTime() ?? null);
    const sweeps = Date.now() - sweptAt >= sweepEveryMs;
    let [newest, unreadable] = [state?.newestAt?.getTime() ?? 0, 0];
    for (const form of settings.forms) {
      const query = { form, after, sweeps: sweeps && !isFirst };
      for await (const page of latestFilings(client, query, signal)) {
        await takeIn(page.entries.filter(({ acceptedAt }) => acceptedAt >= since));
        unreadable += page.unreadable;
        for (const { acceptedAt } of page.entries)
          newest = Math.max(newest, Math.min(acceptedAt, Date.now()));
        if (!page.fallsShort || isFirst) continue;
        const cause = `it no longer reaches back to ${formatNewYork(after as number)}.`;
        log.warn({ form, cause }, 'the nightly round will find what the feed has dropped');
      }
    }
    if (sweeps) sweptAt = Date.now();
    if (unreadable > 0) throw new Error("some of the entries of EDGAR's latest filings cannot be read.");
    // Whatever the feed adds at its head after the first poll is news, however old.
    return {
      readAt: new Date(),
      newestAt: newest > 0 ? new Date(newest) : null,
      since: new Date(Math.min(since, newest + 1)),
    };
  }

  async function poll(): Promise<void> {
    const state = await loadPollState(db);
    let [feed, cause] = ['read' as FeedState, null as string | null];
    try {
      await storePollState(db, await read(state));
    } catch (error) {
      signal.throwIfAborted();
      [feed, cause] = [error instanceof NotSubmitted ? 'held' : 'failed', printable(explain(error))];
      if (!state) await storePollState(db, { readAt: null });
    }
    await setFeedState(scheduler, feed, cause);
  }
  return () => alone(db, 'poll', poll);
}

interface PolledFilings {
  filings: ListedFiling[];
  rules: FilingRules;
  seenAt: Date;
  notices: string[];
}

function nextOpenDay(): string {
  const day = returnDates({ releasedAt: Date.now(), form: null, flags: [] }).tradable;
  if (day === null) throw new InputError("today is outside the trading calendar; check this host's clock.");
  return day;
}

/** A filing that was accepted before it can no longer be traded at its first open. */
function lastOpen(): number {
  return openOf(previousTradingDay(nextOpenDay()) as string);
}

/**
 * The polls between two opens share one round, which is named for the second. No open falls within it, so a row is
 * late just if it would have been when the round began.
 */
async function currentRound(db: Queries): Promise<{ name: string; round: Round | undefined }> {
  const [name, last] = [`poll-${nextOpenDay()}`, await findLatestRound(db, 'poll')];
  return { name, round: last?.name.startsWith(name) ? last : undefined };
}

/** A round that is cancelled, or whose model is no longer the one in service, is followed by another. */
async function addToRound(scheduler: Scheduler, polled: PolledFilings): Promise<void> {
  const { db, broker } = scheduler.session.pipeline;
  const plan = await planRound(scheduler, polled.notices);
  const current = await currentRound(db);
  const own = current.round && (await findRunOf(db, current.round));
  const isOpen = current.round && (!own || takesMore(own, plan));
  const name = isOpen ? (current.round as Round).name : await freeName(db, current.name);
  const run = (isOpen && own) || (await openRoundRun(db, name, plan));
  const [filingRules = null] = await storeTexts(db, [JSON.stringify(polled.rules)]);
  const tasks = await inTransaction(db, async (tx) => {
    const added = await addFilings(tx, run, polled.filings);
    await updateRun(tx, run.id, { filingRules, imported: true });
    await storeSeen(tx, run, added.positions, polled.seenAt);
    await touchPollRound(tx, name, { notices: plan.notices.map(printable) });
    return added.tasks;
  });
  // Not waited for: the workers' sweep makes good a lost enqueue.
  broker.enqueue(tasks, () => 1).catch(() => {});
}

function takesMore(run: Run, { frozen, aggregator, pricing }: RoundPlan): boolean {
  const wanted = [
    hashOfValue(frozen.setup),
    frozen.finbert && hashOfValue(frozen.finbert),
    aggregator,
    pricing,
  ];
  return (
    run.state !== 'cancelled' &&
    isDeepStrictEqual([run.setup, run.finbert, run.aggregator, run.pricing], wanted)
  );
}

/** Only a change is recorded, so quiet polls leave nothing behind, and an outage is signalled once. */
async function setFeedState(
  { session }: Scheduler,
  feed: FeedState,
  feedCause: string | null,
): Promise<void> {
  const { db, log } = session.pipeline;
  const { name, round } = await currentRound(db);
  if ((round?.feed ?? 'read') === feed && (round?.feedCause ?? null) === feedCause) return;
  // An outage that has ended counts as a try, or the review would show nothing of it.
  const tries = (round?.tries ?? 1) + Number(round?.feed === 'failed' && feed !== 'failed');
  await touchPollRound(db, round?.name ?? (await freeName(db, name)), { feed, feedCause, tries });
  if (feedCause) log.error({ cause: feedCause }, 'the poll failed, and will be tried again');
  else log.info('the latest filings are read again');
}
