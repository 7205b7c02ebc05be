import { basename, dirname, join, resolve } from 'node:path';
import pLimit from 'p-limit';
import { hashOfValue } from '../../core/hash.ts';
import { hashOfFile } from '../hash-of-file.ts';
import { causeOf } from '../tables/file-content.ts';
import { type ListedFile, listFiles } from '../tables/list-files.ts';
import { InputSettings } from './input-settings.ts';

/** Raise it with any change to what the same files and settings yield. */
const READER_VERSION = 2;
/** So that one is hashed while others are read. */
const FILES_AT_A_TIME = 8;
/** What sec-edgar-downloader saves beside a submission, and which the submission already holds. */
const EXTRACTED_COPY = /^(?:primary-document|filing-details)\.\w+$/;

/** Every file to read, in a stable order. `skip` names files and folders to leave out of folders. */
export async function listInputs(paths: string[], skip: string[] = []): Promise<ListedFile[]> {
  const files = await listFiles(paths, skip);
  const listed = new Set(files.map((file) => file.path));
  return files.filter(({ path }) => {
    const submission = join(dirname(path), 'full-submission.txt');
    return !(
      EXTRACTED_COPY.test(basename(path)) &&
      (listed.has(submission) || listed.has(`${submission}.gz`))
    );
  });
}

/**
 * Changes whenever reading these files with these settings could yield something else. Other settings do not count.
 * Gives this version's fingerprint, and then that of each earlier one.
 */
export async function fingerprintInputs(files: ListedFile[], settings: InputSettings): Promise<string[]> {
  const names = InputSettings.keyof().options;
  const ofInput = Object.fromEntries(names.map((name) => [name, settings[name]]));
  const hashes = await contentHashes(files);
  const contents = files.map(({ path }, at) => [path, resolve(path), hashes[at]]);
  for (const path of [settings.manifest, settings.tickerMap])
    if (path) contents.push([resolve(path), await hashOfFile(path).catch(causeOf)]);
  return Array.from({ length: READER_VERSION }, (_, back) =>
    hashOfValue({ version: READER_VERSION - back, settings: ofInput, contents }),
  );
}

/** Of each file, the hash of its content, or why it cannot be read. */
export function contentHashes(files: ListedFile[]): Promise<string[]> {
  return pLimit(FILES_AT_A_TIME).map(
    files,
    ({ path, problem }) => problem ?? hashOfFile(path).catch(causeOf),
  );
}
