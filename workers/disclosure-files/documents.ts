import { resolve } from 'node:path';
import type { Disclosure, Source } from '../../core/disclosure/disclosure.ts';
import { readSubmission } from '../../core/disclosure/submission.ts';
import { InputError } from '../../core/errors.ts';
import { readBytes, readHead, readText } from '../tables/file-content.ts';
import { type Details, datedReturn, disclosureOf, type InputContext } from './details.ts';
import { filingOf, folderTickerOf } from './filing.ts';
import { isPdf, readPdf } from './pdf.ts';
import { sourceOf } from './rows.ts';

/** A web page, a PDF or a text file, which says nothing certain about its own ticker and time. */
export async function readDocument(
  path: string,
  html: boolean,
  details: Details | undefined,
  context: InputContext,
): Promise<Disclosure> {
  const pdf = isPdf(await readHead(path)) ? await readPdf(await readBytes(path)) : null;
  const source: Source = pdf
    ? { format: 'text', body: pdf.text }
    : await sourceIn(path, html, context.flags.encoding);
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
export async function readFiling(
  path: string,
  details: Details | undefined,
  { map, defaults }: InputContext,
): Promise<Disclosure> {
  const submission = readSubmission(await readBytes(path));
  const clues = { map, folder: folderTickerOf(resolve(path)) };
  const filing = filingOf(submission, { ...clues, given: details?.ticker, fallback: defaults.ticker });
  if (!details) return filing;
  return { ...filing, permno: details.permno, ownReturn: datedReturn(details.ownReturn, filing) };
}
