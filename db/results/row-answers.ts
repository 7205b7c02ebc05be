import { type SQL, sql } from 'drizzle-orm';
import { answers, judgments } from '../schema/results.ts';

/** The flags of the member `m`, whose reading is `r`. The test of the key is the one that an index serves. */
export const ROW_FLAGS = sql`m.flags || r.flags || array(
  select 'no_judgment'::text from ${judgments} j join ${answers} a on a.key = j.answer
  where j.disclosure = r.disclosure and j.setup = r.setup and j.answer like '%-provisional'
    and a.confidence_source = 'violation'
  limit 1)`;

/** `StoredAnswers` as JSON, with only the agents that are done. */
export function storedAnswers(disclosure: SQL, setup: SQL): SQL {
  return sql`(
    select json_object_agg(j.agent, case when j.answer is not null then json_build_object(
      'label', a.label, 'confidence', a.confidence, 'rationale', coalesce(a.rationale, ''),
      'confidenceSource', a.confidence_source, 'probabilities', a.probabilities) end)
    from ${judgments} j left join ${answers} a on a.key = j.answer
    where j.disclosure = ${disclosure} and j.setup = ${setup})`;
}
