import { InputError } from '../../../core/errors.ts';
import type { Round } from '../../../db/live/rounds.ts';
import { findRoundMembers } from '../../../db/live/rounds.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { findUniverse, importFilings } from '../../operations/runs/edgar-rows.ts';
import type { Session } from '../../runtime/connections.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import type { SchedulerSettings } from '../../runtime/settings/services.ts';
import { openEdgar } from '../../worker/sources.ts';
import type { Feed, News } from './feed.ts';

/** What is accepted after 17:30 is dated the next business day, which a holiday can put days ahead. */
const DAYS_DATED_AHEAD = 7;

/** The universe and the ticker map are read anew each round, so that they can be edited with no restart. */
export function edgarFeed(session: Session, settings: SchedulerSettings): Feed {
  const { db, log } = session.pipeline;
  // Refuses a missing contact now, and not in the first round.
  openEdgar(db, settings);
  const progress = { ...UNREPORTED, say: (cause: string): void => log.warn({ cause }, 'the feed is slow') };

  async function read({ kind, since, through }: Round): Promise<News> {
    const universe = await findUniverse({ ...session, progress }, settings);
    // One firm's delisting must not stop the others' signals, so it is a notice and no gap.
    const notices = universe.lacking;
    if (universe.firms?.length === 0)
      throw new InputError(notices[0] ?? 'the universe names no firm; add one.');

    const fromIndex = kind === 'nightly';
    const period = {
      from: since as string,
      to: addDays(through as string, fromIndex ? 0 : DAYS_DATED_AHEAD),
    };
    const { filings, gaps } = await universe.list({ ...period, fromIndex, lateArrivals: fromIndex });
    const known = await findRoundMembers(db, { ids: filings.map(({ accession }) => accession) });
    const had = new Set(known.map(({ publicId }) => publicId));
    const fresh = filings.filter(({ accession }) => !had.has(accession));
    if (fresh.length === 0) return { load: null, gaps, notices };
    const rules = await universe.rules();
    // The gaps are the round's: a later one lists them, so they never make this run incomplete.
    return { load: (run) => importFilings(db, run, rules, { filings: fresh, gaps: [] }), gaps, notices };
  }
  return { read };
}
