import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import type { Found, Problem } from '../../core/disclosure/disclosure.ts';
import { isSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { hashOfValue } from '../../core/hash.ts';
import type { InputFlags } from '../../workers/ingest/input-flags.ts';
import { Progress } from '../runtime/progress.ts';
import { type FileRows, openFiles } from './file-order.ts';

export interface Posted {
  rows: Record<string, unknown>[];
  /** Whole EDGAR submissions, as text. */
  submissions: string[];
}

class Unreported extends Progress {
  override update(): void {}
}

/** Saves them under names of our own and reads them back, so that they get exactly the checks of a user's files. */
export async function openPosted(
  { rows, submissions }: Posted,
  flags: InputFlags,
): Promise<FileRows & { problems: Problem[] }> {
  const stray = submissions.findIndex((text) => !isSubmission(Buffer.from(text)));
  if (stray >= 0) {
    throw new InputError(
      `submission ${stray + 1} has no EDGAR header; send a filing's whole .txt file, or send its text as a row.`,
    );
  }
  const contents = submissions.map((text, at): [string, string] => [`submission-${at + 1}`, text]);
  if (rows.length > 0) contents.unshift(['rows', rows.map((row) => JSON.stringify(row)).join('\n')]);
  const found = await readAsFiles(contents, flags);
  return {
    problems: found.filter((row) => 'problem' in row),
    inputs: hashOfValue(found),
    async *read() {
      yield* found;
    },
  };
}

async function readAsFiles(contents: [name: string, text: string][], flags: InputFlags): Promise<Found[]> {
  const folder = await mkdtemp(join(tmpdir(), 'tribunal-'));
  const unplaced = (text: string): string =>
    text.replaceAll(folder + sep, '').replace(/\brows\.jsonl\b/g, 'rows');
  try {
    const paths: string[] = [];
    for (const [name, text] of contents) {
      paths.push(join(folder, name === 'rows' ? 'rows.jsonl' : name));
      await writeFile(paths.at(-1) as string, text);
    }
    const found: Found[] = [];
    for await (const row of (await openFiles(paths, [], { ...flags, encoding: 'utf-8' })).read(
      new Unreported(),
    )) {
      const origin = unplaced(row.origin);
      found.push('problem' in row ? { origin, problem: unplaced(row.problem) } : { ...row, origin });
    }
    return found;
  } catch (error) {
    throw error instanceof InputError ? new InputError(unplaced(error.message)) : error;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
