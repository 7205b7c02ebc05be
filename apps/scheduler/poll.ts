import { explain } from '../../core/errors.ts';
import { formatNewYork } from '../../core/market/time.ts';
import { printable } from '../../core/report/printable.ts';
import type { FilingRules } from '../../core/run.ts';
import type { FeedState } from '../../core/schedule.ts';
import { alone } from '../../db/live/lock.ts';
import { loadPollState, type PollState, storePollState } from '../../db/live/polls.ts';
import { latestFilings } from '../../workers/clients/edgar/latest-filings.ts';
import type { FeedEntry } from '../../workers/clients/edgar/replies.ts';
import type { Universe } from '../operations/runs/edgar-rows.ts';
import { openEdgar } from '../worker/sources.ts';
import { newFilings, readFirms } from './feeds/edgar-feed.ts';
import type { Scheduler } from './open-scheduler.ts';
import { addToRound, lastOpen, setFeedState } from './poll-round.ts';

const FIRMS_KEPT_MS = 600_000;
const SWEEP = { everyPolls: 10, longestMs: 300_000 };

/** The feed answered, and what it had could not be submitted. */
class Held extends Error {}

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
      throw new Held(explain(error));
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
      [feed, cause] = [error instanceof Held ? 'held' : 'failed', printable(explain(error))];
      if (!state) await storePollState(db, { readAt: null });
    }
    await setFeedState(scheduler, feed, cause);
  }
  return () => alone(db, 'poll', poll);
}
