import { documentLines } from './document.ts';
import { formBody } from './form-body.ts';
import { checkPieces, checkSourceLength } from './limits.ts';
import { hasWords } from './line.ts';
import { isTextual, type SgmlDocument, textOf } from './sgml.ts';

/** By Regulation S-K: letters from auditors (7, 16) and directors (17), reports to holders (13, 20), and releases. */
const NEWS = /^EX-(?:7|13|16|17|20|99)(?!\d)/;
/** Opinions, ratios, lists of subsidiaries, consents, certifications and the like. */
const ROUTINE = /^EX-(?:[58]|1[1245]|2[1-7]|3[1-6]|9[5-7])(?!\d)/;
/** From 100 on, the numbers are XBRL's. */
const EXHIBIT = /^EX-(?!\d{3})/;
/** How an exhibit under any number says that it is news, in its description or its title. */
const NEWS_TITLE =
  /^(?:(?:text of|joint|annual|quarterly|interim|\d{4}) ){0,2}(?:(?:press|news|media|earnings) release|for immediate release|(?:letter|report) to (?:share|stock|security ?)holders|(?:share|stock)holder letter)\b/i;
const OPENING_BYTES = 6_000;
const MAX_TITLE_LINES = 6;
const MAX_TITLE_LENGTH = 100;
/** A form with fewer words may do no more than point to its exhibits. */
const MIN_WORDS_OF_A_REPORT = 150;

interface Sorted {
  /** The main document, then the exhibits that hold news. */
  read: SgmlDocument[];
  /** Exhibits such as contracts, which are not read although the news may be nowhere else. */
  doubtful: SgmlDocument[];
}

export function sortDocuments([main, ...others]: SgmlDocument[]): Sorted {
  if (!main) return { read: [], doubtful: [] };
  const exhibits = others.filter(({ type }) => EXHIBIT.test(type));
  // A 6-K is only a wrapper, and its filer numbers the exhibits at will.
  const news = main.type.startsWith('6-K') ? exhibits : exhibits.filter(isNews);
  const unread = news.length > 0 ? [] : exhibits.filter(({ type }) => !ROUTINE.test(type));
  return { read: [main, ...news], doubtful: unread.length > 0 && saysLittle(main) ? unread : [] };
}

function isNews(exhibit: SgmlDocument): boolean {
  if (NEWS.test(exhibit.type)) return true;
  const description = /<DESCRIPTION>([^\r\n<]*)/.exec(exhibit.tags)?.[1]?.trim() ?? '';
  const opening = isTextual(exhibit) ? exhibit.content.toString('latin1', 0, OPENING_BYTES) : '';
  const titles = /release|holder/i.test(opening) ? documentLines(opening).slice(0, MAX_TITLE_LINES) : [];
  return [description, ...titles.map(({ text }) => text)].some(
    (title) => title.length <= MAX_TITLE_LENGTH && NEWS_TITLE.test(title),
  );
}

function saysLittle(form: SgmlDocument): boolean {
  if (!isTextual(form)) return true;
  checkSourceLength(form.content.length);
  const content = textOf(form);
  checkPieces(content);
  const texts = formBody(documentLines(content)).map(({ text }) => text);
  return !hasWords(texts.join(' '), MIN_WORDS_OF_A_REPORT);
}
