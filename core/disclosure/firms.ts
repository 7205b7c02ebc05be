/** How the name of an exchange begins in a listing. */
export const EXCHANGE = '(?:NYSE|NASDAQ|Nasdaq|AMEX|OTC|TSX|LSE)';
/** A listing such as `(NYSE: abc)`, whose tickers the cleaner has put in lower case. */
export const LISTING = new RegExp(
  String.raw`(\b${EXCHANGE}[A-Za-z /]{0,24}: ?|\b(?:ticker|symbol):? ["“]?(?=[A-Z]+\b))([A-Za-z][A-Za-z.-]{0,6}?(?:(?:, ?| and )[A-Za-z][A-Za-z.-]{0,6}?){0,3})(?=\.?(?:[),;\]"”]|$))`,
  'gm',
);
const FORMS =
  'Incorporated|Inc|Corporation|Corp|Limited|Ltd|LLC|L\\.L\\.C|LLP|LP|L\\.P|Plc|N\\.V|S\\.A|N\\.A|AG|GmbH|& Company|& Co';
/** Without `Company`, which ends too many phrases to mark a name. */
export const LEGAL_FORM = `(?:${FORMS}|${FORMS.toUpperCase()}|plc|Cos?(?=\\.))(?![\\p{L}\\p{N}-])`;

const MARK = new RegExp(`,? (?:${LEGAL_FORM}|\\((?=${EXCHANGE}))`, 'gu');
const LISTED = new RegExp(String.raw`^[^()\n]{0,30}(?:\([^()\n]{1,40}\) ?)?\(${EXCHANGE}`);
const ALIAS =
  /^[^()\n]{0,16}(?:\([^()\n"“]{1,40}\) ?)?\((?:the )?(?:["“](\p{Lu}[^"”\n]{1,30}?)[,.]?["”]|(\p{Lu}{3,6})\))/u;
const NAME_WORD = /^(?:\p{Lu}|\d+\p{Lu}|\p{Ll}\p{Lu})[\p{L}\p{N}&.'’!-]*$|^&$/u;
const PARTICLE = /^(?:de|du|la|van|von)$/;
export const MAX_NAME_WORDS = 6;

const wordsIn = (list: string): Set<string> => new Set(list.split(/\s+/));
/** In a headline, or after a title, these are capitalised and yet no part of the name that follows. */
const NOT_IN_NAMES =
  wordsIn(`a about acquire acquires acquired after an and announces as at between buy buys by
  ceo cfo chairman completes contact contacts delaware director for from in its of officer on our president reports
  said sell sells source that the this to total with`);
const SUFFIX_WORDS = wordsIn('inc incorporated corp corporation co cos company ltd limited llc lp plc');
/** Alone, none of these names a firm. */
const COMMON_WORDS =
  wordsIn(`advanced air america american bank bancorp brands capital com company computer corporation
  devices digital east electric energy enterprises financial first firm general global group health holding holdings
  home industries international laboratories medical national new north partners platforms products public registrant
  resources services south southern states super systems technologies technology third trust united west western`);

/** The lower-case letters and digits of a name, so that `COCA COLA` is `Coca-Cola`. */
function spelling(words: string[]): string {
  return words
    .join('')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/**
 * Each spelling of a firm's name, with the firm's number. Firm 0 is the one that speaks: the header's, or else the
 * first with a listing, or else the first named. It and every listed firm are also known by their short names.
 */
export function findFirms(
  text: string,
  header: { names: string[]; formerNames: string[] },
): Map<string, number> {
  const ordinary = new Set(text.match(/(?<=[^:] )\p{Ll}{2,}(?=[,.;]?(?:\s|$))/gu));
  const isDistinct = (word: string): boolean =>
    word.length > 2 && !COMMON_WORDS.has(word) && !NOT_IN_NAMES.has(word) && !ordinary.has(word);
  const firms = new Map<string, number>();
  let count = 0;
  const add = (key: string, firm: number): void => {
    if (key.length > 1 && !firms.has(key)) firms.set(key, firm);
  };
  const addWithShortNames = (words: string[], firm: number): void => {
    add(spelling(words), firm);
    for (let length = 2; length < words.length; length++)
      if (!/^(?:of|and|&|.\.?)$/i.test(words[length - 1] as string))
        add(spelling(words.slice(0, length)), firm);
    for (const word of [words.slice(0, 1), words.slice(-1)].map(spelling))
      if (isDistinct(word)) add(word, firm);
  };

  for (const name of header.names) addWithShortNames(headerWords(name), 0);
  for (const name of header.formerNames) add(spelling(headerWords(name)), 0);
  if (firms.size > 0) count++;
  const marked = markedNames(text).sort((a, b) => Number(b.isListed) - Number(a.isListed));
  for (const { words, form, isListed, alias } of marked) {
    const whole = spelling(words);
    // A subsidiary that begins with the firm's name keeps the rest of its own, and so stays related.
    const known = words
      .map((_, at) => firms.get(spelling(words.slice(0, at + 1))))
      .findLast((firm) => firm !== undefined);
    if (words.length === 1 && COMMON_WORDS.has(whole)) continue;
    const firm = known ?? firms.get(spelling([whole, form])) ?? count++;
    if (isListed || (firm === 0 && known === undefined)) addWithShortNames(words, firm);
    else if (known === undefined)
      add(words.length > 1 || isDistinct(whole) ? whole : spelling([whole, form]), firm);
    const short = spelling([alias.replace(/['’]s$/, '')]);
    const isRelative = known !== undefined && !firms.has(whole);
    if (isDistinct(short) && !firms.has(short)) add(short, isRelative ? count++ : firm);
  }
  return firms;
}

/** `BANK OF ZEE CORP /DE/` is `BANK OF ZEE`. */
function headerWords(name: string): string[] {
  return withoutSuffix(
    name
      .replace(/[/\\].*/, '')
      .split(/[ ,]+/)
      .filter(Boolean),
  );
}

function withoutSuffix(words: string[]): string[] {
  const end = words.findLastIndex((word) => word !== '&' && !isSuffix(word));
  return words.slice(0, end + 1);
}

function isSuffix(word: string): boolean {
  return SUFFIX_WORDS.has(spelling([word]));
}

function markedNames(text: string): { words: string[]; form: string; isListed: boolean; alias: string }[] {
  return [...text.matchAll(MARK)].flatMap(({ 0: form, index }) => {
    const words = nameEnding(text.slice(Math.max(index - 120, 0), index));
    const after = text.slice(index, index + 120);
    const [, quoted, initials] = ALIAS.exec(after) ?? [];
    const alias = quoted ?? (initials?.[0] === words[0]?.[0] ? initials : undefined) ?? '';
    return words.length > 0 ? [{ words, form, isListed: LISTED.test(after), alias }] : [];
  });
}

/** The capitalised words with which a text ends. */
function nameEnding(before: string): string[] {
  const words = before.slice(before.search(/[^\n(“"—–]*$/)).split(' ');
  // Only at the start of a line is `and` taken for part of one name, as in `Zee Products and Chemicals`.
  const isOneName = words.every(
    (word, at) => word === 'and' || (NAME_WORD.test(word) && (words[at + 1] !== 'and' || !isSuffix(word))),
  );
  const stop = words.findLastIndex((word, at) => {
    if (/^of$/i.test(word)) return !/^bank$/i.test(words[at - 1] ?? '');
    if (at > 0 && (PARTICLE.test(word) || (word === 'and' && isOneName))) return false;
    const endsSentence = at < words.length - 1 && /\p{L}{3}\.$/u.test(word);
    const isInitial = /^\p{Lu}\.$/u.test(word);
    return !NAME_WORD.test(word) || endsSentence || (!isInitial && NOT_IN_NAMES.has(spelling([word])));
  });
  return withoutSuffix(words.slice(stop + 1).slice(-MAX_NAME_WORDS));
}
