import { sql } from 'drizzle-orm';
import type { Agent } from '../../core/judgment/judgment.ts';
import type { Setup } from '../../core/setup.ts';
import { type Queries, rowsOf } from '../database.ts';
import { downloads, setups } from '../schema/record.ts';
import { answers, judgments, readings } from '../schema/results.ts';

/** An agent of a stored set-up. Where the budgets differ, only a text of up to `mostTokens` was read alike. */
export interface EarlierAgent {
  setup: string;
  agent: Agent;
  mostTokens: number | null;
}

export function listSetups(db: Queries): Promise<{ hash: string; spec: Setup }[]> {
  return db.select().from(setups);
}

/** Which of these agents have answered each cleaned text, by its hash, or each filing, by its accession number. */
export async function findAnswered(
  db: Queries,
  earlier: EarlierAgent[],
  { by, rationales }: { by: 'text' | 'accession'; rationales: boolean },
): Promise<Map<string, Agent[]>> {
  const rows = await rowsOf<{ key: string; agents: Agent[] }>(
    db,
    sql`
      select ${by === 'text' ? sql`r.text` : sql`d.accession`} as key, array_agg(distinct j.agent) as agents
      from json_to_recordset(${JSON.stringify(earlier)}) e(setup text, agent text, "mostTokens" int)
      join ${judgments} j using (setup, agent) join ${readings} r using (disclosure, setup)
      join ${answers} a on a.key = j.answer left join ${downloads} d on d.disclosure = r.disclosure
      where a.confidence_source <> 'violation' and (a.rationale is not null or not ${rationales})
        and coalesce((r.cut ->> 'tokensBefore')::int <= e."mostTokens", true)
      group by 1`,
  );
  return new Map(rows.map(({ key, agents }) => [key, agents]));
}
