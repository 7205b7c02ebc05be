import { resolve } from 'node:path';
import type { Disclosure, Found, Source } from '../../core/disclosure/disclosure.ts';
import { readSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { causeOf, readBytes, readText } from '../tables/file-content.ts';
import { checkTableSettings } from '../tables/table-settings.ts';
import { disclosureTable } from './detail-columns.ts';
import { type Details, datedReturn, detailsInSettings, disclosureOf, type InputContext } from './details.ts';
import { type FileKind, kindOf } from './file-kind.ts';
import { filingOf, folderTickerOf } from './filing.ts';
import type { ReadSettings } from './input-settings.ts';
import type { InputFile } from './list-inputs.ts';
import { type ManifestEntry, readManifests } from './manifest.ts';
import { readPdf } from './pdf.ts';
import { disclosuresInTable, sourceOf } from './rows.ts';
import { readTickerMap } from './ticker-map.ts';

const FILES_AHEAD = 4;
const SMALL_FILE_BYTES = 4_000_000;

interface Opened {
  rows: AsyncGenerator<Found>;
  first: Promise<IteratorResult<Found>>;
}

/**
 * Every row and document of the files, in order, each as a disclosure or as the reason that it is none.
 * A wrong flag, manifest or map throws an InputError before the first.
 */
export async function* readDisclosures(
  files: InputFile[],
  settings: ReadSettings,
  onFileDone?: (file: InputFile) => void,
): AsyncIterable<Found> {
  checkTableSettings(settings);
  const context: InputContext = {
    settings,
    table: disclosureTable('text', settings),
    defaults: detailsInSettings(settings),
    map: await readTickerMap(settings.tickerMap, settings),
  };
  const { entries, strays } = await readManifests(files, settings);
  for (const problems of strays.values()) yield* problems;
  async function* rowsOf({ path, problem }: InputFile): AsyncGenerator<Found> {
    const absolute = resolve(path);
    if (problem) yield { origin: path, problem };
    else if (!strays.has(absolute) && absolute !== (settings.tickerMap && resolve(settings.tickerMap)))
      yield* readFile(path, entries.get(absolute), context);
  }
  // The next small files are opened while this one is used, so that the disk is not waited for.
  const opened = new Map<InputFile, Opened>();
  try {
    for (const [at, file] of files.entries()) {
      const soon = files.slice(at + 1, at + FILES_AHEAD).filter(({ bytes }) => bytes < SMALL_FILE_BYTES);
      for (const next of [file, ...soon].filter((each) => !opened.has(each))) {
        const rows = rowsOf(next);
        opened.set(next, { rows, first: rows.next() });
      }
      const { rows, first } = opened.get(file) as Opened;
      const { done, value } = await first;
      if (!done) yield value;
      yield* rows;
      opened.delete(file);
      onFileDone?.(file);
    }
  } finally {
    for (const { rows } of opened.values()) await rows.return(undefined);
  }
}

async function* readFile(
  path: string,
  entry: ManifestEntry | undefined,
  context: InputContext,
): AsyncGenerator<Found> {
  try {
    const kind = await kindOf(path, context.settings);
    if (kind === 'table') return yield* disclosuresInTable(path, context);
    const details = entry?.[kind === 'submission' ? 'filing' : 'document'];
    if (details && 'problem' in details) throw new InputError(`${details.origin}: ${details.problem}`);
    const disclosure =
      kind === 'submission'
        ? await readFiling(path, details, context)
        : await readDocument(path, kind, details, context);
    yield { origin: path, disclosure };
  } catch (error) {
    yield { origin: path, problem: causeOf(error) };
  }
}

/** A web page, a PDF or a text file, which says nothing certain about its own ticker and time. */
async function readDocument(
  path: string,
  kind: FileKind,
  details: Details | undefined,
  context: InputContext,
): Promise<Disclosure> {
  const pdf = kind === 'pdf' ? await readPdf(await readBytes(path)) : null;
  const source: Source = pdf
    ? { format: 'text', body: pdf.text }
    : await sourceIn(path, kind === 'html', context.settings.encoding);
  const disclosure = disclosureOf(source, details ?? context.defaults, context);
  if (pdf?.hasPageWithoutText) disclosure.flags.push('pdf_only_exhibit');
  return disclosure;
}

async function sourceIn(path: string, html: boolean, encoding: string | undefined): Promise<Source> {
  const body = await readText(path, { encoding, html });
  if (!/\S/.test(body)) throw new InputError('it is empty');
  return html ? { format: 'html', body } : sourceOf(body);
}

/** A manifest can add a security and a return to a filing. Its id and time are always its header's. */
async function readFiling(
  path: string,
  details: Details | undefined,
  { map, defaults }: InputContext,
): Promise<Disclosure> {
  const submission = readSubmission(await readBytes(path));
  const clues = { map, folder: folderTickerOf(resolve(path)) };
  const filing = filingOf(submission, { ...clues, given: details?.ticker, fallback: defaults.ticker });
  if (!details) return filing;
  const { permno, columns } = details;
  return { ...filing, permno, columns, ownReturn: datedReturn(details.ownReturn, filing) };
}
