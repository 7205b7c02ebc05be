import { InputError } from '../../../core/errors.ts';
import { findRoundMembers } from '../../../db/live/round-members.ts';
import type { Round } from '../../../db/live/rounds.ts';
import { addDays } from '../../../workers/clients/edgar/business-days.ts';
import { listFilings } from '../../../workers/clients/edgar/list-filings.ts';
import { Patience } from '../../../workers/clients/edgar/patience.ts';
import { describeUnknown, findFirms } from '../../../workers/clients/edgar/universe.ts';
import { readTickerMap } from '../../../workers/ingest/ticker-map.ts';
import type { SchedulerFlags } from '../../cli/scheduler.ts';
import { importFilings, todayInNewYork } from '../../operations/runs/edgar-rows.ts';
import type { Session } from '../../runtime/connections.ts';
import { openEdgar } from '../../worker/sources.ts';
import type { Feed, News } from './feed.ts';

/** What is accepted after 17:30 is dated the next business day, which a holiday can put days ahead. */
const DAYS_DATED_AHEAD = 7;

/** The universe and the ticker map are read anew each round, so that they can be edited with no restart. */
export function edgarFeed(
  { pipeline: { db, log }, lifetime: { signal } }: Session,
  flags: SchedulerFlags,
): Feed {
  const client = openEdgar(db, flags);
  const { tickers, ciks, universe, forms, items = [] } = flags;
  const say = (cause: string): void => log.warn({ cause }, 'the feed is slow');

  async function read({ kind, since, through }: Round): Promise<News> {
    const map = await readTickerMap(flags.tickerMap, flags);
    const { firms, unknown } = flags.allFilers
      ? { firms: null, unknown: [] }
      : await findFirms(client, { tickers, ciks, universe, map }, flags, signal, say);
    // One firm's delisting must not stop the others' signals, so it is a notice and no gap.
    const notices = unknown.length > 0 ? [describeUnknown(unknown)] : [];
    if (firms?.length === 0) throw new InputError(notices[0] ?? 'the universe names no firm; add one.');

    const fromIndex = kind === 'nightly';
    const period = {
      from: since as string,
      to: addDays(through as string, fromIndex ? 0 : DAYS_DATED_AHEAD),
    };
    const { filings, gaps } = await listFilings(
      client,
      { ...period, firms, forms, items, fromIndex, lateArrivals: fromIndex },
      { today: todayInNewYork(), signal, say },
    );
    const known = await findRoundMembers(db, { ids: filings.map(({ accession }) => accession) });
    const had = new Set(known.map(({ publicId }) => publicId));
    const fresh = filings.filter(({ accession }) => !had.has(accession));
    if (fresh.length === 0) return { load: null, gaps, notices };
    const secTickers = await new Patience(signal, say).ask(() => client.tickerList(signal));
    const rules = { items, listings: map.listings, secTickers };
    // The gaps are the round's: a later one lists them, so they never make this run incomplete.
    return { load: (run) => importFilings(db, run, rules, { filings: fresh, gaps: [] }), gaps, notices };
  }
  return { read };
}
