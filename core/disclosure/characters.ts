const INVISIBLE =
  /(?!\s)\p{Cc}|[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ufffe\uffff]|\p{Cs}/gu;
/** Symbol fonts put their bullets in the private use area. */
const BULLETS = /[\uf020-\uf0ff●▪■◦‣∙⦁]/g;
const UNUSUAL = /[^ -~\n]/;

/** One line with single spaces, and with nothing that a reader cannot see or a database cannot store. */
export function tidy(text: string): string {
  const visible = UNUSUAL.test(text)
    ? text.replaceAll('\u0085', ' ').replace(INVISIBLE, '').replace(BULLETS, '•')
    : text;
  return visible.replace(/\s{2,}|[^\S ]/g, ' ').trim();
}
