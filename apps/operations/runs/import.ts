import type { Disclosure, Found, Problem } from '../../../core/disclosure/disclosure.ts';
import { leftOut, whyRepeated } from '../../../core/disclosure/left-out.ts';
import { whyUnservable } from '../../../core/evaluation/extras.ts';
import { printable } from '../../../core/report/printable.ts';
import type { Queries } from '../../../db/database.ts';
import { retryFailedOfDisclosures } from '../../../db/queue/tasks.ts';
import { loadSourcesOf } from '../../../db/results/aggregators.ts';
import { storeDisclosures } from '../../../db/runs/disclosures.ts';
import {
  findIdHolders,
  type IdHolder,
  type NewMember,
  securityColumns,
  storeMembers,
} from '../../../db/runs/members.ts';
import { lockRun, type Run, updateRun } from '../../../db/runs/runs.ts';
import { commitAndAdvance } from '../../../workers/advance.ts';
import type { Pipeline } from '../../../workers/queue/runner.ts';

// A chunk ends at either limit, so memory does not grow with the input.
const CHUNK_ROWS = 500;
const CHUNK_CHARACTERS = 4_000_000;

/** Makes every found row a member of the run, and opens its first tasks. Doing it again changes nothing. */
export async function importRows(
  pipeline: Pipeline,
  { id: run, aggregator }: Run,
  rows: AsyncIterable<Found>,
  signal: AbortSignal,
): Promise<void> {
  const { db } = pipeline;
  const { features } = await loadSourcesOf(db, aggregator);
  let position = 0;
  for await (const chunk of rowChunks(rows)) {
    signal.throwIfAborted();
    await importChunk(
      pipeline,
      run,
      position,
      chunk.map((row) => unlessUnservable(row, features)),
    );
    position += chunk.length;
  }
  await updateRun(db, run, { imported: true });
}

/** A live row without a feature of its aggregator would be predicted from the training mean, so it is not paid for. */
export function unlessUnservable(row: Found, features: string[]): Found {
  const problem = 'disclosure' in row && whyUnservable(features, row.disclosure.columns);
  return problem ? leftOut(row, problem) : row;
}

export async function* rowChunks(rows: AsyncIterable<Found>): AsyncGenerator<Found[]> {
  let chunk: Found[] = [];
  let characters = 0;
  for await (const row of rows) {
    chunk.push(row);
    characters += 'disclosure' in row ? row.disclosure.source.body.length : 0;
    if (chunk.length < CHUNK_ROWS && characters < CHUNK_CHARACTERS) continue;
    yield chunk;
    chunk = [];
    characters = 0;
  }
  if (chunk.length > 0) yield chunk;
}

async function importChunk(pipeline: Pipeline, run: number, start: number, rows: Found[]): Promise<void> {
  const disclosures = rows.flatMap((row) => ('disclosure' in row ? [row.disclosure] : []));
  const ids = await storeDisclosures(pipeline.db, disclosures);
  await commitAndAdvance(pipeline, [...ids.values()], async (tx: Queries) => {
    await lockRun(tx, run);
    const holders = await findIdHolders(
      tx,
      run,
      disclosures.map(({ id }) => id),
    );
    const members = rows.map((row, index): NewMember => {
      const place = { run, position: start + index, origin: printable(row.origin) };
      if ('problem' in row) return { ...place, ...exclusionOf(row) };
      return newMemberOf(place, row.disclosure, ids.get(row.disclosure) as number, holders);
    });
    await storeMembers(tx, members);
    // Another run may have given up on one of these.
    await retryFailedOfDisclosures(tx, run, [...ids.values()]);
  });
}

function exclusionOf({ problem, ticker, date }: Problem): Partial<NewMember> {
  return { excludedReason: printable(problem), written: { ticker, date } };
}

/** The first row with an id keeps it. A later one is reported, and never overwrites it. */
function newMemberOf(
  place: Pick<NewMember, 'run' | 'position' | 'origin'>,
  found: Disclosure,
  disclosure: number,
  holders: Map<string, IdHolder>,
): NewMember {
  const { id, ticker } = found;
  const holder = holders.get(id) ?? { ...place, disclosure, ticker };
  holders.set(id, holder);
  if (holder.position === place.position) {
    return { ...place, ...securityColumns(found), publicId: id, disclosure };
  }
  const same = holder.disclosure === disclosure && holder.ticker === ticker;
  const repeat = leftOut({ origin: place.origin, disclosure: found }, whyRepeated(same));
  return { ...place, publicId: id, ...exclusionOf(repeat) };
}
