import { readdir, stat } from 'node:fs/promises';
import { InputError } from '../../../core/errors.ts';
import { type InputFile, listInputs } from '../../../workers/disclosure-files/list-inputs.ts';
import { causeOf } from '../../../workers/tables/file-content.ts';

// What browsers and transfer programs call a file until it is whole. Hidden files are never listed.
const UNFINISHED = /\.(?:part|partial|filepart|tmp|temp|crdownload|download)$/i;

export interface WatchedFile extends InputFile {
  /** Changes whenever the file does. */
  stamp: string;
  settled: boolean;
}

/** Tells which files have stopped changing, by watching them: a copy may keep its source's old time. */
export function watchFolder(folder: string, skip: string[], settleMs: number): () => Promise<WatchedFile[]> {
  let seen = new Map<string, { stamp: string; since: number }>();
  return async () => {
    await readdir(folder).catch((error) => {
      throw new InputError(`cannot read the folder ${folder} (${causeOf(error)}); check --watch-folder.`);
    });
    // The folder can be read, so a refusal now only says that it is empty.
    const listed = await listInputs([folder], skip).catch((error) =>
      error instanceof InputError ? [] : Promise.reject(error),
    );
    const [before, files] = [seen, [] as WatchedFile[]];
    seen = new Map();
    for (const file of listed.filter(({ path }) => !UNFINISHED.test(path))) {
      const stamp = file.problem ?? (await stampOf(file.path));
      if (stamp === undefined) continue;
      const known = before.get(file.path);
      const sighting = known?.stamp === stamp ? known : { stamp, since: performance.now() };
      seen.set(file.path, sighting);
      files.push({ ...file, stamp, settled: performance.now() - sighting.since >= settleMs });
    }
    return files;
  };
}

/** With the time of the last change of any kind, so that mending a file's permissions counts. Undefined if it has gone. */
function stampOf(path: string): Promise<string | undefined> {
  return stat(path).then(
    ({ size, ctimeMs }) => `${size} ${ctimeMs}`,
    () => undefined,
  );
}
