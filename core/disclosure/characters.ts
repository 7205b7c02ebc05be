const INVISIBLE =
  /(?!\s)\p{Cc}|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\uffff]|\p{Cs}/gu;
/** Symbol fonts put their bullets in the private use area. */
const BULLETS = /[\uf020-\uf0ff●▪■◦‣∙⦁⚫]/g;
/** What a browser shows for these control codes, which word processors on Windows wrote as punctuation. */
const PUNCTUATION = new Map(
  Object.entries({
    '\x80': '€',
    '\x85': ' ',
    '\x91': '‘',
    '\x92': '’',
    '\x93': '“',
    '\x94': '”',
    '\x95': '•',
    '\x96': '–',
    '\x97': '—',
    '\x99': '™',
  }),
);
/** An apostrophe that an earlier conversion lost. */
const LOST_APOSTROPHE = /\ufffd(?<=[A-Za-z].)(?=(?:[sdmt]|ll|re|ve)\b)/g;
const UNUSUAL = /[^ -~\n\u00a0\u2010-\u2022]/;
const UNTIDY = /[^!-~ \u2010-\u2022]| {2}|^ | $/;

/** One line with single spaces, and with nothing that a reader cannot see or a database cannot store. */
export function tidy(text: string): string {
  if (!UNTIDY.test(text)) return text;
  return (UNUSUAL.test(text) ? visible(text) : text).replace(/\s{2,}|[^\S ]/g, ' ').trim();
}

function visible(text: string): string {
  return text
    .replace(/[\x80-\x99]/g, (code) => PUNCTUATION.get(code) ?? '')
    .replace(INVISIBLE, '')
    .replace(LOST_APOSTROPHE, '’')
    .replace(BULLETS, '•');
}
