import { formatNewYork } from '../market/time.ts';
import type { Source } from './disclosure.ts';
import { findFirms, LEGAL_FORM, LISTING, MAX_NAME_WORDS } from './firms.ts';
import { maskDates } from './mask-dates.ts';
import { readSubmission } from './submission.ts';

/** Part of every masked set-up. Raise it with any change to what masking gives. */
export const MASK_VERSION = 1;

const FORMER_NAME = /(?:FORMER CONFORMED NAME:|<FORMER-CONFORMED-NAME>)([^\r\n]{0,200})/g;
/** `Zee.com`, with a capital, is left to be read as a name. */
const ADDRESS =
  /(?<![\w.@-])(?:(?:https?:\/\/|www\.|[\w.+-]{1,64}@)[^\s<>|]{0,300}[\w/]|[a-z][\w.-]{0,80}\.(?:com|net|org)\b(?:\/[^\s<>|]{0,200}[\w/])?)/g;
const NAME_START = /(?<![\p{L}\p{N}])(?:\p{N}{0,4}|\p{Ll})\p{Lu}/gu;
const NEXT_WORD = /([ .,&'’!-]{0,3})([\p{L}\p{N}]+)/uy;
/** Its full stop stays where it also ends a sentence. */
const SUFFIX = new RegExp(
  `(?:,? (?:& )?(?:${LEGAL_FORM}|Company\\b|COMPANY\\b)(?:\\.(?!$| (?:The|This|We|It|In) ))?){1,3}`,
  'muy',
);
/** As tickers, these are masked only in a listing. */
const ABBREVIATIONS = /^(?:.|AI|ALL|AM|ARE|CEO|EPS|ET|EU|FOR|FX|IT|NET|NEW|NOW|ON|PM|ROE|TV|UK|US|USA)$/;

/**
 * Learns the names and tickers from a whole disclosure, and gives the function that hides them, and the dates, in
 * any part of its cleaned text. It uses nothing but the disclosure, as a reading serves every run that has it.
 */
export function maskFor(source: Source, text: string, releasedAt: number): (part: string) => string {
  const header = headerOf(source);
  const firms = findFirms(text, header);
  const listed = [...text.matchAll(LISTING)].flatMap(([, , list = '']) => list.split(/, ?| and /));
  const tickers = new Set(
    [...header.tickers, ...listed]
      .map((ticker) => ticker.toUpperCase())
      .filter((ticker) => !ABBREVIATIONS.test(ticker)),
  );
  const year = Number(formatNewYork(releasedAt).slice(0, 4));
  return (part) => {
    const unlisted = part.replace(ADDRESS, '[address]').replace(LISTING, '$1[ticker]');
    const unnamed = maskNames(unlisted, firms).replace(/\b[A-Z]{2,6}(?:[.-][A-Z]\b)?\b/g, (word) =>
      tickers.has(word) ? '[ticker]' : word,
    );
    return maskDates(unnamed, year);
  };
}

function headerOf({ format, body }: Source): Record<'names' | 'formerNames' | 'tickers', string[]> {
  if (format !== 'submission') return { names: [], formerNames: [], tickers: [] };
  const { filers, coverTickers } = readSubmission(Buffer.from(body));
  const former = body.slice(0, body.indexOf('<DOCUMENT>')).matchAll(FORMER_NAME);
  return {
    names: filers.map(({ name }) => name),
    formerNames: [...former].map(([, name = '']) => name.trim()),
    tickers: coverTickers,
  };
}

/** Looks words up, where one pattern of all names would take time in proportion to their number. */
function maskNames(text: string, firms: Map<string, number>): string {
  let [masked, at] = ['', 0];
  for (const { index } of text.matchAll(NAME_START)) {
    const name = index >= at && longestName(text, index, firms);
    if (!name) continue;
    SUFFIX.lastIndex = name.end;
    masked += `${text.slice(at, index)}[Firm ${letters(name.firm)}]`;
    at = name.end + (SUFFIX.exec(text)?.[0].length ?? 0);
  }
  return masked + text.slice(at);
}

function longestName(
  text: string,
  start: number,
  firms: Map<string, number>,
): { firm: number; end: number } | undefined {
  let longest: { firm: number; end: number } | undefined;
  let spelling = '';
  NEXT_WORD.lastIndex = start;
  for (let words = 0; words <= MAX_NAME_WORDS; words++) {
    const [, gap, word] = NEXT_WORD.exec(text) ?? [];
    if (word === undefined) break;
    spelling += word.toLowerCase();
    const firm = firms.get(spelling);
    // "Waste management costs rose" names no firm.
    const isProse = gap?.includes(' ') && /^\p{Ll}+$/u.test(word) && word !== 'plc';
    if (firm !== undefined && !isProse) longest = { firm, end: NEXT_WORD.lastIndex };
  }
  return longest;
}

/** A to Z, then AA. A number could be taken for a figure. */
function letters(index: number): string {
  return (index >= 26 ? letters(Math.floor(index / 26) - 1) : '') + String.fromCharCode(65 + (index % 26));
}
