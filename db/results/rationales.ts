import { and, eq, sql } from 'drizzle-orm';
import type { Agent } from '../../core/judgment/judgment.ts';
import { type Queries, rowsOf } from '../database.ts';
import type { Run } from '../runs/runs.ts';
import { tasks } from '../schema/queues.ts';
import { members } from '../schema/record.ts';
import { judgments } from '../schema/results.ts';
import { UNEXPLAINED } from './judgments.ts';

/** The agents whose replies about one row were stopped after the label. */
export interface MissingRationales {
  wereAskedFor: boolean;
  /** `state` and `error` are those of the task that asks again, if there is one. */
  agents: { agent: Agent; state: 'ready' | 'failed' | null; error: string | null }[];
}

export async function loadMissingRationales(
  db: Queries,
  run: Run,
  position: number,
): Promise<MissingRationales> {
  const [row] = await rowsOf<MissingRationales>(
    db,
    sql`
      select m.rationales as "wereAskedFor", (
        select coalesce(json_agg(json_build_object('agent', j.agent, 'state', t.state, 'error', t.error)), '[]')
        from ${judgments} j
        left join ${tasks} t on t.subject = j.disclosure and t.spec = j.setup and t.stage = 'agent:' || j.agent
        where j.disclosure = m.disclosure and j.setup = ${run.setup} and ${UNEXPLAINED}) as agents
      from ${members} m where m.run = ${run.id} and m.position = ${position}`,
  );
  return row as MissingRationales;
}

export async function wantRationales(tx: Queries, run: Run, position: number): Promise<void> {
  await tx
    .update(members)
    .set({ rationales: true })
    .where(and(eq(members.run, run.id), eq(members.position, position)));
}
