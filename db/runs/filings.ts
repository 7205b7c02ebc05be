import { and, eq, inArray, isNull, lt, sql } from 'drizzle-orm';
import type { Source } from '../../core/disclosure/disclosure.ts';
import { array, type Queries, rowsOf } from '../database.ts';
import type { Task } from '../queue/tasks.ts';
import { disclosures, downloads, members, runs, sources } from '../schema/record.ts';
import type { NewMember } from './members.ts';
import { unpackSource } from './packed-source.ts';

/** Raise it when more of a submission's documents are kept. */
const KEPT_VERSION = 2;

/** A member that is still to be downloaded. */
export interface WantedFiling {
  accession: string;
  cik: number;
  /** The ticker that the user asked for. */
  ticker: string | null;
  /** The submission, where another run has downloaded it. */
  stored: Source['body'] | null;
  /** The hash of its run's `FilingRules`. */
  rules: string;
}

export async function loadWantedFilings(db: Queries, tasks: Task[]): Promise<WantedFiling[]> {
  const runIds = tasks.map(({ run }) => run);
  const positions = tasks.map(({ subject }) => subject);
  const rows = await rowsOf<Omit<WantedFiling, 'stored'> & { stored: Buffer | null }>(
    db,
    sql`
      select m.public_id as accession, m.listed_cik::float8 as cik, m.ticker, source.body as stored,
        run.filing_rules as rules
      from unnest(${array(runIds, 'int')}, ${array(positions, 'int')}) with ordinality asked(run, position, turn)
      join ${members} m using (run, position)
      join ${runs} run on run.id = m.run
      left join ${downloads} download on download.accession = m.public_id and download.kept_version = ${KEPT_VERSION}
      left join ${disclosures} d on d.id = download.disclosure
      left join ${sources} source on source.hash = d.source
      order by turn`,
  );
  return rows.map((row) => ({ ...row, stored: row.stored && unpackSource(row.stored) }));
}

export async function storeDownload(tx: Queries, accession: string, disclosure: number): Promise<void> {
  const kept = { disclosure, keptVersion: KEPT_VERSION };
  await tx
    .insert(downloads)
    .values({ accession, ...kept })
    .onConflictDoUpdate({
      target: downloads.accession,
      set: kept,
      setWhere: lt(downloads.keptVersion, KEPT_VERSION),
    });
}

/** Fills in a member that was waiting for its download. The first result stands. */
export async function settleMember(tx: Queries, task: Task, change: Partial<NewMember>): Promise<void> {
  await tx
    .update(members)
    .set(change)
    .where(
      and(
        eq(members.run, task.run as number),
        eq(members.position, task.subject),
        isNull(members.disclosure),
      ),
    );
}

export async function findDownloaded(db: Queries, accessions: string[]): Promise<Set<string>> {
  const rows = await rowsOf<{ accession: string }>(
    db,
    sql`select accession from ${downloads} where accession = any(${array(accessions, 'text')}) and kept_version = ${KEPT_VERSION}`,
  );
  return new Set(rows.map(({ accession }) => accession));
}

/** Those of the accessions that the run already has. */
export async function findListed(db: Queries, run: number, accessions: string[]): Promise<Set<string>> {
  const rows = await db
    .select({ accession: members.publicId })
    .from(members)
    .where(and(eq(members.run, run), inArray(members.publicId, accessions)));
  return new Set(rows.map(({ accession }) => accession as string));
}
