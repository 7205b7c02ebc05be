import { access, constants, mkdir } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Found } from '../../core/disclosure/disclosure.ts';
import { InputError, rootCauseOf } from '../../core/errors.ts';
import type { Study } from '../../core/evaluation/evaluate.ts';
import type { ScoredRow } from '../../core/evaluation/scored-row.ts';
import type { RunFacts } from '../../core/report/run-facts.ts';
import { PROFILES } from '../../core/setup.ts';
import type { Run } from '../../db/runs.ts';
import { fingerprintInputs, type InputFile, listInputs } from '../../workers/ingest/list-inputs.ts';
import { readDisclosures } from '../../workers/ingest/read-disclosures.ts';
import { readPrices } from '../../workers/prices/read-prices.ts';
import type { RunFlags } from '../cli/run.ts';
import { withPipeline } from '../runtime/connections.ts';
import type { Progress } from '../runtime/progress.ts';
import { readPrompts } from './freeze-setup.ts';
import { gatherRows } from './gather-rows.ts';
import { importRows } from './import.ts';
import { score } from './score.ts';
import { train } from './train.ts';
import { writeResults } from './write-results.ts';

export interface RunResults {
  facts: RunFacts;
  rows: ScoredRow[];
  study: Study;
}

/** The main job: import, score, label, train, evaluate and write. All that can be checked quickly comes first. */
export async function runFiles(
  paths: string[],
  flags: RunFlags,
  notices: string[] = [],
): Promise<RunResults> {
  const files = await listInputs(paths, [...(flags.prices ?? []), flags.out, flags.dataDir]);
  await refuseUnreadable(files, flags);
  const prompts = await readPrompts(flags);
  const prices = await readPrices(flags);
  await makeOutFolder(flags.out);
  const inputs = await fingerprintInputs(files, flags);

  return withPipeline(flags, async (session) => {
    const { pipeline, lifetime, progress } = session;
    for (const { origin, problem } of prices.problems.slice(0, 20)) progress.say(`${origin}: ${problem}`);
    const load = ({ id }: Run): Promise<void> =>
      importRows(pipeline, id, readWithProgress(files, flags, progress), lifetime.signal);
    const { run, ...scored } = await score({ ...session, flags, prompts, inputs, load });

    const target = flags.target ?? PROFILES[flags.profile].target;
    const { scored: rows, unscored } = await gatherRows(pipeline.db, run, {
      prices,
      target,
      blocked: scored.incomplete,
    });
    const study = await train(pipeline.db, run, target, rows);
    const hasPrices = flags.prices !== undefined || rows.some((row) => row.return !== null);
    const facts = { ...scored, target, unscored, hasPrices, notices: [...notices, ...prices.notices] };
    await writeResults(flags.out, { facts, rows, study });
    return { facts, rows, study };
  });
}

/** Reads up to the first usable row, so that input with none is refused before a model downloads. */
async function refuseUnreadable(files: InputFile[], flags: RunFlags): Promise<void> {
  let first: string | undefined;
  for await (const row of readDisclosures(files, flags)) {
    if ('disclosure' in row) return;
    first ??= `${row.origin}: ${row.problem}`;
  }
  throw new InputError(`no disclosure could be read${first ? `; ${first}` : ': the input has no rows.'}`);
}

async function makeOutFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
  } catch (error) {
    throw new InputError(
      `cannot write to ${resolve(folder)} (${rootCauseOf(error)}); choose another folder with --out.`,
    );
  }
}

function readWithProgress(files: InputFile[], flags: RunFlags, progress: Progress): AsyncIterable<Found> {
  const step = {
    label: 'imported',
    done: 0,
    total: files.reduce((sum, { bytes }) => sum + bytes, 0),
    unit: 'bytes' as const,
  };
  progress.update(step);
  return readDisclosures(files, flags, ({ bytes }) => {
    step.done += bytes;
    progress.update(step);
  });
}
