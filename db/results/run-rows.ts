import { sql } from 'drizzle-orm';
import type { Cut, Disclosure, Flag } from '../../core/disclosure/disclosure.ts';
import type { Label, Panel } from '../../core/judgment/judgment.ts';
import type { Outcomes } from '../../core/market/target.ts';
import type { Stage } from '../../core/stage.ts';
import { type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { tasks } from '../schema/queues.ts';
import { disclosures, members } from '../schema/record.ts';
import { readings, tones } from '../schema/results.ts';
import { judgmentsOf, ROW_FLAGS } from './judgments.ts';

const PAGE_ROWS = 5000;

/** One row of a run, with all that is stored about it. The disclosure's fields are null where it was excluded. */
export interface RunRow
  extends Pick<
    Disclosure,
    'accession' | 'cik' | 'ticker' | 'tickerThen' | 'permno' | 'releasedAt' | 'form' | 'items' | 'ownReturn'
  > {
  position: number;
  origin: string;
  id: string | null;
  disclosure: number | null;
  excludedReason: string | null;
  flags: Flag[];
  outcomes: Outcomes | null;
  benchmark: string | null;
  empty: boolean;
  cut: Omit<Cut, 'removed'> | null;
  judgments: Partial<Panel> | null;
  finbertLabel: Label | null;
  finbertTone: number | null;
  /** The unfinished task that best explains why the row has no prediction. */
  task: { stage: Stage; state: 'ready' | 'failed'; error: string | null } | null;
}

/** The run's rows in the order they were found, a page at a time. */
export async function* runRowPages(db: Queries, run: Run): AsyncGenerator<RunRow[]> {
  for (let start = 0; ; start += PAGE_ROWS) {
    const page = await rowsOf<RunRow>(
      db,
      sql`
        select m.position, m.origin, m.public_id as id, m.disclosure::float8, m.excluded_reason as "excludedReason",
          m.ticker, m.ticker_then as "tickerThen", m.outcomes, m.benchmark, d.accession, d.cik::float8, m.permno::float8, m.own_return as "ownReturn", ${ROW_FLAGS} as flags,
          (extract(epoch from d.released_at) * 1000)::float8 as "releasedAt", d.form, d.items,
          r.disclosure is not null and r.text is null as empty, r.cut - 'removed' as cut,
          ${judgmentsOf(sql`m.disclosure`, sql`${run.setup}`)} as judgments,
          tone.label as "finbertLabel", tone.tone as "finbertTone",
          (select json_build_object('stage', stage, 'state', state, 'error', error) from ${tasks}
           where subject = coalesce(m.disclosure, m.position)
             and spec = case when m.disclosure is null then m.public_id else ${run.setup} end
             and coalesce(run, m.run) = m.run
           order by state, error, stage limit 1) as task
        from ${members} m
        left join ${disclosures} d on d.id = m.disclosure
        left join ${readings} r on r.disclosure = m.disclosure and r.setup = ${run.setup}
        left join ${tones} tone on tone.text = r.text and tone.finbert = ${run.finbert}
        where m.run = ${run.id} and m.position >= ${start} and m.position < ${start + PAGE_ROWS}
        order by m.position`,
    );
    if (page.length === 0) return;
    yield page;
  }
}
