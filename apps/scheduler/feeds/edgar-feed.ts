import { InputError } from '../../../core/errors.ts';
import type { Queries } from '../../../db/database.ts';
import { findRoundMembers, type Round } from '../../../db/live/rounds.ts';
import { findPromoted } from '../../../db/results/aggregators.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import type { ListedFiling } from '../../../workers/clients/edgar/listing.ts';
import { findUniverse, importFilings, type Universe } from '../../operations/runs/edgar-rows.ts';
import type { Session } from '../../runtime/connections.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import type { SchedulerSettings } from '../../runtime/settings/services.ts';
import { openEdgar } from '../../worker/sources.ts';
import type { Feed, News } from './feed.ts';

/** What is accepted after 17:30 is dated the next business day, which a holiday can put days ahead. */
const DAYS_DATED_AHEAD = 7;

/** The universe and the ticker map are read anew each round, so that they can be edited with no restart. */
export function edgarFeed(session: Session, settings: SchedulerSettings): Feed {
  const { db } = session.pipeline;
  // Refuses a missing contact now, and not in the first round.
  openEdgar(db, settings);

  async function read({ kind, since, through }: Round): Promise<News> {
    const universe = await readFirms(session, settings);
    // One firm's delisting must not stop the others' signals, so it is a notice and no gap.
    const notices = universe.lacking;
    const nightly = kind === 'nightly';
    const to = addDays(through as string, nightly ? 0 : DAYS_DATED_AHEAD);
    const { filings, gaps } = await universe.list({ from: since as string, to, nightly });
    const fresh = await newFilings(db, filings);
    if (fresh.length === 0) return { load: null, gaps, notices };
    const rules = await universe.rules();
    // The gaps are the round's: a later one lists them, so they never make this run incomplete.
    return { load: (run) => importFilings(db, run, rules, { filings: fresh, gaps: [] }), gaps, notices };
  }
  return { read };
}

export async function readFirms(session: Session, settings: SchedulerSettings): Promise<Universe> {
  const say = (cause: string): void => session.pipeline.log.warn({ cause }, 'the feed is slow');
  const universe = await findUniverse({ ...session, progress: { ...UNREPORTED, say } }, settings);
  if (universe.firms?.length === 0)
    throw new InputError(universe.lacking[0] ?? 'the universe names no firm; add one.');
  return universe;
}

/** Those that no round has. EDGAR lists them again unasked, so a cancelled one is new only to another aggregator. */
export async function newFilings(db: Queries, filings: ListedFiling[]): Promise<ListedFiling[]> {
  if (filings.length === 0) return [];
  const ids = filings.map(({ accession }) => accession);
  const known = await findRoundMembers(db, { ids }, (await findPromoted(db))?.id ?? null);
  const had = new Set(known.map(({ publicId }) => publicId));
  return filings.filter(({ accession }) => !had.has(accession));
}
