import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Found } from '../../../core/disclosure/disclosure.ts';
import { isSubmission } from '../../../core/disclosure/submission.ts';
import { InputError } from '../../../core/errors.ts';
import { hashOfValue } from '../../../core/hash.ts';
import { unlessInFuture } from '../../../core/market/returns.ts';
import { count } from '../../../core/report/numbers.ts';
import type { InputSettings } from '../../../workers/disclosure-files/input-settings.ts';
import { UNREPORTED } from '../../runtime/progress.ts';
import { type FileRows, openFiles } from './file-rows.ts';

// The rows are held in memory, and a small packed file can hold a great many.
const MOST_ROWS = 50_000;
const MOST_CHARACTERS = 100_000_000;
const FILE_NAME = /^(?!\.\.?$)[^/\\\p{Cc}]+$/u;
const LONGEST_NAME_BYTES = 200;
const ROWS_FILE = 'rows.jsonl';

export type NamedFile = [name: string, content: string | Uint8Array];

/** `submissions` are whole EDGAR submissions, as text. */
export type Posted = { rows: Record<string, unknown>[]; submissions: string[] } | { uploads: NamedFile[] };

/** Saves them in a folder of our own and reads them back, so that they get exactly the checks of a user's files. */
export async function openPosted(posted: Posted, options: InputSettings): Promise<FileRows> {
  const found =
    'uploads' in posted
      ? await asFiles(posted.uploads, (paths, unplaced) => foundIn(paths, options, unplaced))
      : await asFiles(
          filesOf(posted),
          (paths, unplaced) => foundIn(paths, { ...options, encoding: 'utf-8' }, unplaced),
          (text) => text.replaceAll(ROWS_FILE, 'rows'),
        );
  return heldRows(hashOfValue(found.map(withoutNames)), found);
}

/** For live scoring. The refusals are part of the inputs, so the same request is a new run once their time has come. */
export async function withoutFutureRows(files: FileRows): Promise<FileRows> {
  const rows: Found[] = [];
  for await (const row of files.read(UNREPORTED)) rows.push(unlessInFuture(row, Date.now()));
  const problems = rows.filter((row) => 'problem' in row);
  if (problems[0] && problems.length === rows.length)
    throw new InputError(`no disclosure can be scored live; ${problems[0].origin}: ${problems[0].problem}.`);
  return heldRows(hashOfValue([files.inputs, problems.map(withoutNames)]), rows);
}

function heldRows(inputs: string, found: Found[]): FileRows {
  return {
    inputs,
    async *read() {
      // An estimate cleans each row, and other requests must be answered meanwhile.
      for (const row of found) yield await nextTurn(row);
    },
  };
}

/** A bad row's ticker and date only help to find it, and decide nothing about its run. */
function withoutNames(row: Found): Found {
  return 'problem' in row ? { origin: row.origin, problem: row.problem } : row;
}

function filesOf({ rows, submissions }: Exclude<Posted, { uploads: unknown }>): NamedFile[] {
  const stray = submissions.findIndex((text) => !isSubmission(Buffer.from(text)));
  if (stray >= 0) {
    throw new InputError(
      `submission ${stray + 1} has no EDGAR header; send a filing's whole .txt file, or send its text as a row.`,
    );
  }
  const files = submissions.map((text, at): NamedFile => [`submission-${at + 1}`, text]);
  if (rows.length > 0) files.unshift([ROWS_FILE, rows.map((row) => JSON.stringify(row)).join('\n')]);
  return files;
}

/** Downloaders give every submission one name, so those go in numbered folders. Any other file's name may matter. */
function placed(uploads: NamedFile[]): NamedFile[] {
  // Some disks take two spellings for one name.
  const names = uploads.map(([name]) => name.normalize().toLowerCase());
  return uploads.map(([name, content], at) => {
    if (!FILE_NAME.test(name) || Buffer.byteLength(name) > LONGEST_NAME_BYTES)
      throw new InputError(`${JSON.stringify(name)} is not a short, plain file name; rename the file.`);
    if (!names.some((other, place) => place !== at && other === names[at])) return [name, content];
    if (!isSubmission(Buffer.from(content)))
      throw new InputError(`two files are called ${name}; rename one.`);
    return [join(`upload ${at + 1}`, name), content];
  });
}

/** The files exist until `read` ends. `unplaced` takes their folder out of a message. */
export async function asFiles<T>(
  uploads: NamedFile[],
  read: (paths: string[], unplaced: (text: string) => string) => Promise<T>,
  asCalled = (text: string): string => text,
): Promise<T> {
  const files = placed(uploads);
  const folder = await mkdtemp(join(tmpdir(), 'tribunal-'));
  const unplaced = (text: string): string => asCalled(text.replaceAll(folder + sep, ''));
  try {
    for (const [name, content] of files) {
      await mkdir(dirname(join(folder, name)), { recursive: true });
      await writeFile(join(folder, name), content);
    }
    return await read(
      files.map(([name]) => join(folder, name)),
      unplaced,
    );
  } catch (error) {
    throw error instanceof InputError ? new InputError(unplaced(error.message)) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function foundIn(
  paths: string[],
  options: InputSettings,
  unplaced: (text: string) => string,
): Promise<Found[]> {
  const found: Found[] = [];
  let characters = 0;
  for await (const row of (await openFiles(paths, [], options)).read(UNREPORTED)) {
    const origin = unplaced(row.origin);
    found.push('problem' in row ? { ...row, origin, problem: unplaced(row.problem) } : { ...row, origin });
    if ('disclosure' in row) characters += row.disclosure.source.body.length;
    if (found.length > MOST_ROWS || characters > MOST_CHARACTERS) {
      throw new InputError(
        `the files hold over ${count(MOST_ROWS)} rows or ${count(MOST_CHARACTERS)} characters; send them in parts, or use \`tribunal backfill\`.`,
      );
    }
  }
  return found;
}
