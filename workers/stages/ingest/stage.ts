import { sql } from 'drizzle-orm';
import { findSeenTimes } from '../../../db/live/sightings.ts';
import { storeDisclosures } from '../../../db/runs/disclosures.ts';
import { loadWantedFilings, settleMember, storeDownload } from '../../../db/runs/filings.ts';
import { securityColumns } from '../../../db/runs/members.ts';
import { openPriceTasks } from '../../../db/runs/missing-returns.ts';
import { RUN_IS_ACTIVE } from '../../../db/runs/runs.ts';
import { tasks } from '../../../db/schema/queues.ts';
import { runs } from '../../../db/schema/record.ts';
import type { Stage } from '../../queue/stage.ts';
import type { Host } from '../host.ts';
import type { Download, Downloaded } from './download.ts';

export const INGEST = 'ingest';

/** Downloads one filing of a run from EDGAR. It stores the disclosure, which then goes through the other stages. */
export const ingest: Stage<Download, Downloaded, Host> = {
  role: INGEST,
  namesIn: (run) => (run.filingRules ? [INGEST] : []),
  tasks: {
    areRows: true,
    // When two runs want one filing, the second waits, and then finds it in the record.
    mayStart: sql`not exists (
      select from ${tasks} rival join ${runs} run on run.id = rival.run
      where rival.stage = 'ingest' and rival.spec = t.spec and rival.id <> t.id and rival.state = 'ready'
        and (rival.claimed_by is not null and rival.not_before > now()
          or (not rival.urgent, rival.id) < (not t.urgent, t.id) and ${RUN_IS_ACTIVE}))`,
  },

  async load(db, claimed, specs) {
    const downloads: Download[] = [];
    const seen = await findSeenTimes(
      db,
      claimed.map(({ run, subject }) => ({ run, position: subject })),
    );
    for (const [at, wanted] of (await loadWantedFilings(db, claimed)).entries())
      downloads.push({
        ...wanted,
        rules: await specs.filingRules(db, wanted.rules),
        seenAt: seen[at] ?? null,
      });
    return downloads;
  },

  async serve({ serves, openEdgar }) {
    if (!serves(INGEST)) return [];
    const { downloadWith } = await import('./download.ts');
    // The shared rate limit sets the pace. These jobs only cover the time that a reply takes.
    return [{ name: INGEST, queue: INGEST, concurrency: 6, handle: downloadWith(await openEdgar()) }];
  },

  async store(tx, done) {
    const ids = await storeDisclosures(
      tx,
      done.map(({ result }) => result.disclosure),
    );
    for (const { task, result } of done) {
      const { disclosure, providerTicker, excludedReason } = result;
      const id = ids.get(disclosure) as number;
      const member = { ...securityColumns(disclosure), providerTicker, disclosure: id };
      await storeDownload(tx, task.spec, id);
      await settleMember(tx, task, excludedReason ? { excludedReason } : member);
      await openPriceTasks(tx, { run: task.run as number, positions: [task.subject] });
    }
    return [...ids.values()];
  },
};
