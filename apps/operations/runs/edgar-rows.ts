import { chunksOf } from '../../../core/collections.ts';
import { InputError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { dateInNewYork } from '../../../core/market/time.ts';
import type { FilingRules } from '../../../core/run.ts';
import { type Pilot, sampleAcross } from '../../../core/sample.ts';
import { type Database, inTransaction, type Queries } from '../../../db/database.ts';
import { openTasks, type QueuedTask } from '../../../db/queue/tasks.ts';
import { findListed } from '../../../db/runs/filings.ts';
import { nextPosition, storeMembers } from '../../../db/runs/members.ts';
import { lockRun, type Run, updateRun } from '../../../db/runs/runs.ts';
import { Specs } from '../../../db/runs/setups.ts';
import { loadTexts, storeTexts } from '../../../db/runs/texts.ts';
import {
  chooseFilings,
  type FilingList,
  type FilingQuery,
  listFilings,
} from '../../../workers/clients/edgar/list-filings.ts';
import type { ListedFiling, ListingOptions } from '../../../workers/clients/edgar/listing.ts';
import { ListingRetries, type ListingWaits } from '../../../workers/clients/edgar/listing-retries.ts';
import type { IndexRow } from '../../../workers/clients/edgar/replies.ts';
import { describeUnknown, identifyFirms } from '../../../workers/clients/edgar/universe.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { readTickerMap } from '../../../workers/disclosure-files/ticker-map.ts';
import { INGEST } from '../../../workers/stages/ingest/stage.ts';
import type { Session } from '../../runtime/connections.ts';
import type { PeriodSettings } from '../../runtime/settings/runs.ts';
import type { FilingSettings, SourceSettings } from '../../runtime/settings/sources.ts';
import { openEdgar } from '../../worker/sources.ts';
import type { Rows } from './open-run.ts';

const BATCH_FILINGS = 1000;

type Period = Pick<FilingQuery, 'from' | 'to' | 'nightly'>;
type EdgarOptions = SourceSettings & Pick<ListingWaits, 'longestWaitMs'>;
/** Listing needs no queue. */
type ListingSession = Omit<Session, 'pipeline'> & { pipeline: { db: Database } };
type UniverseOptions = FilingSettings & EdgarOptions & InputSettings;

/** All that a backfill asked EDGAR for. Its run keeps this. */
export interface AskedFilings extends FilingQuery {
  pilot?: Pilot | undefined;
  lacking: string[];
  /** The hash of the prices that were uploaded with it. */
  keptPrices?: string | undefined;
}

/** The firms and forms that a user asked for, ready to be listed for any dates. */
export interface Universe {
  /** Null is every filer. */
  firms: FilingQuery['firms'];
  /** Names the tickers that EDGAR does not know, if there are any. */
  lacking: string[];
  rules(): Promise<FilingRules>;
  list(period: Period): Promise<FilingList>;
  /** Its filings among these, with no request. */
  choose(rows: IndexRow[]): ListedFiling[];
}

export async function findUniverse(session: Session, options: UniverseOptions): Promise<Universe> {
  const listing = (): ListingOptions => listingOptions(session, options);
  const { signal } = session.lifetime;
  const { tickers, ciks, universe, forms, items = [] } = options;
  const client = openEdgar(session.pipeline.db, options);
  const map = await readTickerMap(options.tickerMap, options);
  const { firms, unknown } = options.allFilers
    ? { firms: null, unknown: [] }
    : await identifyFirms(client, { tickers, ciks, universe, map }, options, signal, listing());
  return {
    firms,
    lacking: unknown.length > 0 ? [describeUnknown(unknown)] : [],
    async rules() {
      const secTickers = await new ListingRetries(signal, listing()).ask((own) => client.tickerList(own));
      return { items, listings: map.listings, secTickers };
    },
    list: (period) => listFilings(client, { ...period, firms, forms, items }, listing()),
    choose: (rows) => chooseFilings(rows, { firms, forms, items }, listing()),
  };
}

function listingOptions(
  { progress, lifetime }: ListingSession,
  { longestWaitMs }: EdgarOptions,
): ListingOptions {
  return {
    today: todayInNewYork(),
    signal: lifetime.signal,
    longestWaitMs,
    say: (line) => progress.say(line),
    onProgress: (done, total) => progress.update({ label: 'listed', done, total }),
  };
}

/** A typed ticker that is unknown is a mistake. One in a file is more likely delisted, and becomes a gap. */
export async function openUniverse(session: Session, options: UniverseOptions): Promise<Universe> {
  const universe = await findUniverse(session, options);
  const [lacking] = universe.lacking;
  if (lacking && (!options.universe || universe.firms?.length === 0)) throw new InputError(lacking);
  return universe;
}

export function todayInNewYork(): string {
  return dateInNewYork(Date.now());
}

/** Without `to`, the period runs to the latest day that can be listed, which for the daily index is yesterday. */
export function askedOf(
  { firms, lacking }: Universe,
  { from, to, forms, items = [] }: PeriodSettings & FilingSettings,
  pilot?: Pilot,
): AskedFilings {
  const last = to ?? dateInNewYork(Date.now() - (firms ? 0 : 86_400_000));
  return { firms, from: from as string, to: last, forms, items, pilot, lacking };
}

export async function listAsked(
  session: ListingSession,
  options: EdgarOptions,
  asked: AskedFilings,
): Promise<FilingList> {
  const list = await listFilings(
    openEdgar(session.pipeline.db, options),
    asked,
    listingOptions(session, options),
  );
  const filings = asked.pilot ? sampleAcross(list.filings, asked.pilot) : list.filings;
  return { ...list, filings, gaps: [...list.gaps, ...asked.lacking] };
}

/** The same request again lists again, and adds what is new or was missed. A whole pilot stays as it was drawn. */
export async function edgarRows(
  session: Session,
  options: UniverseOptions & PeriodSettings & { pricesToKeep?: string | undefined },
  pilot?: Pilot,
): Promise<Rows> {
  const universe = await openUniverse(session, options);
  const rules = await universe.rules();
  const { from, to, forms, pricesToKeep } = options;
  const prices = pricesToKeep ? [pricesToKeep] : [];
  return {
    inputs: hashOfValue([universe.firms, from, to, forms, rules.items, rules.listings, pilot, ...prices]),
    async load(run) {
      if (pilot && run.imported && run.gaps.length === 0) return;
      const { db } = session.pipeline;
      const [keptPrices] = await storeTexts(db, prices);
      const asked = { ...askedOf(universe, options, pilot), keptPrices };
      const [filingQuery = null] = await storeTexts(db, [JSON.stringify(asked)]);
      await updateRun(db, run.id, { filingQuery });
      await importFilings(db, run, rules, await listAsked(session, options, asked));
    },
  };
}

/** Null for a run of files, a live round, or a backfill of version 0.1.0. */
export async function loadAsked(db: Queries, { filingQuery }: Run): Promise<AskedFilings | null> {
  return filingQuery ? JSON.parse((await loadTexts(db, [filingQuery])).get(filingQuery) as string) : null;
}

/** Lists what the run asked for once more, and adds what it missed. Says what is still amiss; null if it kept no query. */
export async function listAgain(
  session: ListingSession,
  options: EdgarOptions,
  run: Run,
): Promise<string[] | null> {
  const { db } = session.pipeline;
  const asked = await loadAsked(db, run);
  if (!asked || !run.filingRules) return null;
  if (!options.edgarContact) return ['To list them again, give --edgar-contact "NAME EMAIL".'];
  const list = await listAsked(session, options, asked);
  await importFilings(db, run, await new Specs().filingRules(db, run.filingRules), list);
  return list.gaps;
}

/** Makes the filings members of the run, each with a task to download it. Doing it again changes nothing. */
export async function importFilings(
  db: Database,
  run: Run,
  rules: FilingRules,
  { filings, gaps }: FilingList,
): Promise<void> {
  const [filingRules = null] = await storeTexts(db, [JSON.stringify(rules)]);
  await updateRun(db, run.id, { filingRules, imported: false });
  for (const batch of chunksOf(filings, BATCH_FILINGS))
    await inTransaction(db, (tx) => addFilings(tx, run, batch));
  await updateRun(db, run.id, { gaps, imported: true });
}

/** Gives the new members' positions, and the tasks that download them. */
export async function addFilings(
  tx: Queries,
  run: Run,
  filings: ListedFiling[],
): Promise<{ positions: number[]; tasks: QueuedTask[] }> {
  await lockRun(tx, run.id);
  const listed = await findListed(
    tx,
    run.id,
    filings.map(({ accession }) => accession),
  );
  const first = await nextPosition(tx, run.id);
  const members = filings
    .filter(({ accession }) => !listed.has(accession))
    .map(({ accession, cik, ticker, filedOn }, at) => {
      return {
        run: run.id,
        position: first + at,
        origin: `EDGAR ${accession}`,
        publicId: accession,
        listedCik: cik,
        written: { date: filedOn },
        ticker,
      };
    });
  await storeMembers(tx, members);
  const task = {
    run: run.id,
    stage: INGEST,
    setup: run.setup,
    queue: INGEST,
    cohort: null,
    urgent: run.kind === 'live',
  };
  const ids = await openTasks(
    tx,
    members.map(({ position, publicId }) => ({ ...task, subject: position, spec: publicId })),
  );
  return { positions: members.map(({ position }) => position), tasks: ids.map((id) => ({ ...task, id })) };
}
