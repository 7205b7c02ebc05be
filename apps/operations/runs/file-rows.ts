import type { Found } from '../../../core/disclosure/disclosure.ts';
import { InputError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { type Pilot, sampleAcross } from '../../../core/sample.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { fingerprintInputs, listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import type { ListedFile } from '../../../workers/tables/list-files.ts';
import type { Session } from '../../runtime/connections.ts';
import type { Progress } from '../../runtime/progress.ts';
import { importRows } from './import.ts';
import type { Rows } from './open-run.ts';

const ROWS_PER_UPDATE = 20;

/** Input files, checked and ready to be read. */
export interface FileRows extends Pick<Rows, 'inputs' | 'earlierInputs'> {
  read(progress: Progress): AsyncIterable<Found>;
}

/** `skip` names what a folder may hold that is no input, such as the prices. */
export async function openFiles(
  paths: string[],
  skip: string[],
  options: InputSettings,
  pilot?: Pilot,
): Promise<FileRows> {
  const files = await listInputs(paths, skip);
  await refuseUnreadable(files, options);
  const [inputs = '', ...earlierInputs] = (await fingerprintInputs(files, options)).map((fingerprint) =>
    pilot ? hashOfValue([fingerprint, pilot]) : fingerprint,
  );
  return {
    inputs,
    earlierInputs,
    read: (progress) =>
      pilot ? readSample(files, options, pilot, progress) : readWithProgress(files, options, progress),
  };
}

export function fileRows(
  { pipeline, progress, lifetime }: Session,
  { read, inputs, earlierInputs }: FileRows,
): Rows {
  return {
    inputs,
    earlierInputs,
    async load(run) {
      if (!run.imported) await importRows(pipeline, run, read(progress), lifetime.signal);
    },
  };
}

/** Reads up to the first usable row, so that input with none is refused before a model downloads. */
async function refuseUnreadable(files: ListedFile[], options: InputSettings): Promise<void> {
  let first: string | undefined;
  for await (const row of readDisclosures(files, options)) {
    if ('disclosure' in row) return;
    first ??= `${row.origin}: ${row.problem}`;
  }
  throw new InputError(`no disclosure could be read${first ? `; ${first}` : ': the input has no rows.'}`);
}

async function* readWithProgress(
  files: ListedFile[],
  options: InputSettings,
  progress: Progress,
): AsyncIterable<Found> {
  const step = {
    label: 'imported',
    done: 0,
    total: files.reduce((sum, { bytes }) => sum + bytes, 0),
    unit: 'bytes' as const,
    rows: 0,
  };
  progress.update(step);
  const rows = readDisclosures(files, options, ({ bytes }) => {
    step.done += bytes;
    progress.update(step);
  });
  for await (const row of rows) {
    if (++step.rows % ROWS_PER_UPDATE === 0) progress.update(step);
    yield row;
  }
}

/** Two passes, so that no text is held. Rows that cannot be read are all kept, to be reported. */
async function* readSample(
  files: ListedFile[],
  options: InputSettings,
  pilot: Pilot,
  progress: Progress,
): AsyncIterable<Found> {
  const times: { at: number; releasedAt: number }[] = [];
  for await (const row of readDisclosures(files, options))
    if ('disclosure' in row) times.push({ at: times.length, releasedAt: row.disclosure.releasedAt });
  times.sort((a, b) => a.releasedAt - b.releasedAt);
  const chosen = new Set(sampleAcross(times, pilot).map(({ at }) => at));
  let at = 0;
  for await (const row of readWithProgress(files, options, progress))
    if ('problem' in row || chosen.has(at++)) yield row;
}
