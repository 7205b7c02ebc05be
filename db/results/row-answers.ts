import { type SQL, sql } from 'drizzle-orm';
import { answers, judgments } from '../schema/results.ts';

/** A `from` clause of the judgments that stand for replies without a label. An index serves the test of the key. */
export function violationsOf(disclosure: SQL, setup: SQL): SQL {
  return sql`from ${judgments} j join ${answers} a on a.key = j.answer
    where j.disclosure = ${disclosure} and j.setup = ${setup} and j.answer like '%-provisional'
      and a.confidence_source = 'violation'`;
}

/** `StoredAnswers` as JSON, with only the agents that are done. */
export function storedAnswers(disclosure: SQL, setup: SQL): SQL {
  return sql`(
    select json_object_agg(j.agent, case when j.answer is not null then json_build_object(
      'label', a.label, 'confidence', a.confidence, 'rationale', coalesce(a.rationale, ''),
      'confidenceSource', a.confidence_source, 'probabilities', a.probabilities) end)
    from ${judgments} j left join ${answers} a on a.key = j.answer
    where j.disclosure = ${disclosure} and j.setup = ${setup})`;
}
