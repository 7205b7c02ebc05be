import { formatNewYork } from '../market/time.ts';
import type { Source } from './disclosure.ts';
import { findFirms, LEGAL_FORM, LISTING, MAX_NAME_WORDS } from './firms.ts';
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

const MONTH_NAMES =
  'January|February|March|April|May|June|July|August|September|October|November|December|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec';
const MONTH = `(?:${MONTH_NAMES}|${MONTH_NAMES.toUpperCase()})`;
const DAY = '(?:[12]\\d|3[01]|0?[1-9])(?:st|nd|rd|th)?';
const YEAR = '(?:19|20)\\d\\d';
const UNIT = '[mb]illion|thousand|percent|basis|bps|shares|units|employees|stores|tons|MW';
/** What stands before or after a number that is a quantity, or part of a longer number. */
const NOT_AFTER_FIGURE = '(?<![\\w#]|[$€£¥][ (]?|\\d[.,]|\\b\\d{3}-)';
const NOT_A_FIGURE = `(?!\\w|[.,]\\d{1,3}\\b| ?%| (?:${UNIT})\\b)`;
const PERIOD = '(?:F?Q[1-4]|F?[1-4]Q|H[12]|[12]H)';

const ISO_DATE = new RegExp(`\\b(${YEAR})-[01]\\d-[0-3]\\d\\b`, 'g');
const NUMERIC_DATE = new RegExp(
  `(?<![\\w/.-])${DAY}(?:/${DAY}/(\\d\\d)|([/.-])${DAY}\\2(${YEAR}))(?![\\w/])`,
  'g',
);
const DASHED_DATE = new RegExp(`\\b(?:${DAY}-${MONTH}|(${MONTH}))-(\\d\\d|${YEAR})\\b`, 'g');
const MONTH_DAY = new RegExp(`\\b${MONTH}\\.? ${DAY}(?:[-–]${DAY})?${NOT_A_FIGURE}`, 'g');
const DAY_MONTH = new RegExp(`${NOT_AFTER_FIGURE}${DAY} (?:of )?${MONTH}\\b`, 'g');
/** `FY24`, `1Q2024`, `Q1'24`, `Q1-24`, `fiscal 24`. */
const PERIOD_YEAR = new RegExp(
  `\\b(${PERIOD}? ?\\b[FC]Y ?|${PERIOD}(?:[FC]Y|-)?|[Ff]iscal (?:year )?)['’]?(${YEAR}|\\d\\d)${NOT_A_FIGURE}`,
  'g',
);
const SHORT_YEAR = new RegExp(`(?<=[ (])['’‘](\\d\\d)${NOT_A_FIGURE}`, 'g');
const WHOLE_YEAR = new RegExp(
  `${NOT_AFTER_FIGURE}(${YEAR})(?:([-–/])(\\d\\d)\\b)?([EA]?)${NOT_A_FIGURE}`,
  'g',
);
/** A number far from the release year is a year only beside these. */
const LEADS_TO_YEAR = new RegExp(
  `(?:\\b(?:in|since|due|until|through|fiscal|years?|${MONTH})|(?:\\[date\\]|\\b${YEAR})(?:,| to| and)?)[ –-]$`,
  'i',
);
const FOLLOWS_YEAR = new RegExp(`^(?:[–-]|, | to | and | through )${YEAR}\\b`);

const NEAR_YEARS = 10;
const NAMED_YEARS: Record<number, string> = { [-1]: '[last year]', 0: '[this year]', 1: '[next year]' };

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

/** A day becomes `[date]`, and a year is written relative to `releaseYear`. */
function maskDates(text: string, releaseYear: number): string {
  const distance = (digits: string): number => {
    const gap = Number(digits) - releaseYear;
    return digits.length === 4 ? gap : gap - 100 * Math.round(gap / 100);
  };
  const isNear = (digits: string): boolean => Math.abs(distance(digits)) <= NEAR_YEARS;
  const year = (digits: string): string => {
    const gap = distance(digits);
    // The distance to a well-known year, such as the firm's founding, would give away the year of the release.
    if (!isNear(digits)) return gap < 0 ? '[an earlier year]' : '[a later year]';
    return NAMED_YEARS[gap] ?? `[year${gap > 0 ? '+' : ''}${gap}]`;
  };
  return text
    .replace(ISO_DATE, (_, digits) => `[date] ${year(digits)}`)
    .replace(NUMERIC_DATE, (_, short, _mark, long) => `[date] ${year(short ?? long)}`)
    .replace(DASHED_DATE, (_, month, digits) => `${month ?? '[date]'} ${year(digits)}`)
    .replace(MONTH_DAY, '[date]')
    .replace(DAY_MONTH, '[date]')
    .replace(PERIOD_YEAR, (all, period, digits) =>
      isNear(digits) ? `${period.replace(/[ -]$/, '')} ${year(digits)}` : all,
    )
    .replace(SHORT_YEAR, (_, digits) => year(digits))
    .replace(WHOLE_YEAR, (all, digits, dash, end, estimate, at: number, whole: string) => {
      const before = whole.slice(Math.max(at - 12, 0), at);
      const after = whole.slice(at + all.length, at + all.length + 14);
      const isYear = isNear(digits) || LEADS_TO_YEAR.test(before) || FOLLOWS_YEAR.test(after);
      // A statute's year says nothing of the release.
      if (/\bAct of $/i.test(before) || !isYear) return all;
      return year(digits) + (end ? dash + year(end) : '') + estimate;
    });
}
