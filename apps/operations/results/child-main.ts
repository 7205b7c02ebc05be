import { InputError } from '../../../core/errors.ts';
import { openDatabase } from '../../../db/database.ts';
import { serveParent } from '../../../workers/child-process.ts';
import { onAllRows, storeFit } from '../models/train.ts';
import type { StudyOrder, StudyReply } from './child-studies.ts';
import { studySelection } from './select-runs.ts';
import { writeResults } from './write-results.ts';

serveParent(async ({ connection, name, live, out, train, allRows }: StudyOrder): Promise<StudyReply> => {
  const db = openDatabase(connection);
  const results = await studySelection(db, [name], { live }, train);
  if (out) await writeResults(out, results);
  const version = train ? await storeFit(db, results.runs, allRows ? onAllRows(results) : results) : null;
  if (train && version === null)
    throw new InputError(`no aggregator was trained. ${results.fitted.evaluation.reasons.no_aggregator}`);
  return { version, incomplete: results.facts.incomplete };
});
