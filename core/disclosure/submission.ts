import { InputError } from '../errors.ts';
import { coverTickersOf } from './cover-tickers.ts';
import type { Source } from './disclosure.ts';
import { sortDocuments } from './exhibits.ts';
import { checkPieces, checkSourceLength } from './limits.ts';
import { isTextual, joinSubmission, splitSubmission, textOf } from './sgml.ts';

export interface Submission {
  accession: string;
  filers: { cik: number; name: string }[];
  form: string;
  /** 8-K item numbers, such as `2.02`. */
  items: string[];
  /** The header's `YYYYMMDDHHMMSS`, in New York wall time. Filings from before 2002 have none. */
  acceptedAt: string | null;
  /** `YYYY-MM-DD`. */
  filedOn: string | null;
  /** Trading symbols of the common stock on the cover page, in upper case and page order. */
  coverTickers: string[];
  source: Source;
}

const HEAD_BYTES = 4_096;
const OPENING =
  /^\s*(?:-----BEGIN PRIVACY-ENHANCED MESSAGE-----|<(?:(?:SEC|IMS)-(?:DOCUMENT|HEADER)|SUBMISSION)>)/;
// A header comes in two spellings: labelled in EDGAR's archive, tagged in its daily feed.
const ACCESSION = /(?:ACCESSION NUMBER:|<ACCESSION-NUMBER>)[ \t]*(\d{10}-\d\d-\d{6})/;
const FORM = /(?:CONFORMED SUBMISSION TYPE:|<TYPE>)[ \t]*(\S[^\r\n]*)/;
const FILED_ON = /(?:FILED AS OF DATE:|<FILING-DATE>)[ \t]*(\d{4})(\d\d)(\d\d)/;
const ACCEPTED_AT = /<ACCEPTANCE-DATETIME>[ \t]*(\d{14})/;
const ITEM = /(?:ITEM INFORMATION:|<ITEMS>)([^\r\n]*)/g;
const FILER =
  /(?:COMPANY CONFORMED NAME:|<CONFORMED-NAME>)([^\r\n]{0,200})[\r\n]\s{0,200}(?:CENTRAL INDEX KEY:|<CIK>)[ \t]*(\d{1,10})/g;

/** EDGAR's header names the items by title, and the titles have been reworded over the years. */
const ITEM_TITLES: [string, RegExp][] = [
  ['1.01', /^entry into a material/],
  ['1.02', /^termination of a material/],
  ['1.03', /^bankruptcy/],
  ['1.04', /^mine safety/],
  ['1.05', /^material cybersecurity/],
  ['2.01', /acquisition or disposition/],
  ['2.02', /^results of operations/],
  ['2.03', /^creation of a direct/],
  ['2.04', /^triggering events/],
  ['2.05', /exit or disposal/],
  ['2.06', /^material impairment/],
  ['3.01', /^notice of delisting/],
  ['3.02', /^unregistered sales/],
  ['3.03', /^material modification/],
  ['4.01', /certifying accountant/],
  ['4.02', /^non-reliance/],
  ['5.01', /^changes? in control/],
  ['5.02', /^departure of directors|^resignations? of/],
  ['5.03', /^amendments? to articles|^change in fiscal year/],
  ['5.04', /^temporary suspension/],
  ['5.05', /code of ethics/],
  ['5.06', /shell company status/],
  ['5.07', /^submission of matters/],
  ['5.08', /^shareholder (?:director )?nominations/],
  ['6.01', /^abs informational/],
  ['6.02', /^change of servicer/],
  ['6.03', /^change in credit enhancement/],
  ['6.04', /^failure to make a required/],
  ['6.05', /^securities act updating/],
  ['6.06', /^static pool/],
  ['7.01', /^regulation fd/],
  ['8.01', /^other events/],
  ['9.01', /^financial statements/],
];

export function isSubmission(head: Uint8Array): boolean {
  return OPENING.test(headOf(head));
}

/** Reads a submission of any form. Its attachments are stepped over, never decoded or copied. */
export function readSubmission(bytes: Uint8Array): Submission {
  if (!isSubmission(bytes)) throw notASubmission(headOf(bytes));
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const { header, documents, end } = splitSubmission(buffer);
  const accession = ACCESSION.exec(header)?.[1];
  if (!accession) {
    throw new InputError("The submission's header has no accession number; download it again.");
  }
  refuseOtherSubmissions(buffer, end, accession);

  const { read, doubtful } = sortDocuments(documents);
  checkSourceLength(read.reduce((sum, each) => sum + (isTextual(each) ? each.content.length : 0), 0));
  const slim = [
    ...read.map((each) => ({ tags: each.tags, text: isTextual(each) ? textOf(each) : '\n<PDF>\n</PDF>\n' })),
    // Its tags are enough for the cleaner to flag it.
    ...doubtful.map(({ tags }) => ({ tags, text: '\n' })),
  ];
  const body = joinSubmission(header, slim);
  checkPieces(body);
  const items = [...header.matchAll(ITEM)].flatMap(([, title = '']) => itemNumberOf(title.trim()) ?? []);
  return {
    accession,
    filers: [...header.matchAll(FILER)].map(([, name = '', cik]) => ({
      cik: Number(cik),
      name: name.trim(),
    })),
    form: FORM.exec(header)?.[1]?.trim().toUpperCase() ?? documents[0]?.type ?? '',
    items: [...new Set(items)],
    acceptedAt: ACCEPTED_AT.exec(header)?.[1] ?? null,
    filedOn: FILED_ON.exec(header)?.slice(1).join('-') ?? null,
    // The copy keeps a short slice from holding the whole document in memory.
    coverTickers: structuredClone(coverTickersOf(slim[0]?.text ?? '')),
    source: { format: 'submission', body },
  };
}

function headOf(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes.subarray(0, HEAD_BYTES));
}

function notASubmission(head: string): InputError {
  if (head.trim() === '') return new InputError('The submission is empty; download it again.');
  const title = /<(?:title|code)>([^<]{1,200})</i.exec(head)?.[1]?.replace(/[\s\p{Cc}]+/gu, ' ');
  const found = title ? `a web page ("${title.trim()}"), not` : 'not';
  return new InputError(`This is ${found} an EDGAR submission; download the complete submission text file.`);
}

/** Some downloaders append a filing to itself, which is harmless. A different one would be lost. */
function refuseOtherSubmissions(bytes: Buffer, from: number, accession: string): void {
  for (let at = bytes.indexOf('ACCESSION', from); at >= 0; at = bytes.indexOf('ACCESSION', at + 1)) {
    const other = ACCESSION.exec(bytes.toString('latin1', at - 1, at + 64))?.[1];
    if (other && other !== accession) {
      throw new InputError(
        `The file holds both ${accession} and ${other}; give each submission its own file.`,
      );
    }
  }
}

/** The number of the 8-K item that a header line names, by number or by title. */
function itemNumberOf(title: string): string | undefined {
  const lower = title.toLowerCase();
  return (
    /^(?:<items>)?(\d\.\d\d)$/.exec(lower)?.[1] ?? ITEM_TITLES.find(([, words]) => words.test(lower))?.[0]
  );
}
