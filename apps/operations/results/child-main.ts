import { InputError, messageOf } from '../../../core/errors.ts';
import { type Database, openDatabase } from '../../../db/database.ts';
import { serveParent } from '../../../workers/child-process.ts';
import { storeFit } from '../models/train.ts';
import type { FromChild, StudyOutcome, StudyTask, ToChild } from './child-studies.ts';
import { studySelection } from './select-runs.ts';
import { writeResults } from './write-results.ts';

const send = serveParent<ToChild, FromChild>(async ({ connection, task }) => {
  try {
    send(await study(openDatabase(connection), task));
  } catch (error) {
    send({ failure: messageOf(error) });
  }
});

async function study(db: Database, { name, live, out, train }: StudyTask): Promise<StudyOutcome> {
  const results = await studySelection(db, [name], { live }, train);
  if (out) await writeResults(out, results);
  const version = train ? await storeFit(db, results.runs, results) : null;
  if (train && version === null)
    throw new InputError(`no aggregator was trained. ${results.fitted.evaluation.reasons.no_aggregator}`);
  return { version, incomplete: results.facts.incomplete };
}
