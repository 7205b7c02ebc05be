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

/** A day becomes `[date]`, and a year is written relative to `releaseYear`. */
export function maskDates(text: string, releaseYear: number): string {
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
