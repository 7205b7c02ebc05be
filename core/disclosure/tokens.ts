/** Frequent in English disclosures, and rare in other languages. */
const ENGLISH =
  'the and of that with this from our we you for are were will which have it its net total income revenue revenues sales cash operating other share shares quarter year months ended expenses assets'.split(
    ' ',
  );
const ENGLISH_HASHES = new Set(ENGLISH.map((word) => wordHash(word, 0, word.length)));
/** For each first letter, a bit for each length that such a word has. Most words need no other test. */
const ENGLISH_LENGTHS = Int32Array.from({ length: 32 }, (_, letter) =>
  ENGLISH.reduce((bits, word) => bits | (Number((word.charCodeAt(0) & 31) === letter) << word.length), 0),
);
/** Words count as English for this long after one of the above. */
const ENGLISH_REACH = 16;
const MARGIN = 1.05;
const MAX_RUN = 24;
const SPACE = 32;
const UNDERSCORE = 95;

/**
 * A cautious token count for a byte-level BPE whose tokenizer is not at hand. It follows SmolLM2's, whose
 * vocabulary is the smallest among the usual models: a token for each digit, and up to one for each byte
 * outside the common alphabets.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let reach = 0;
  let before = 0;
  // Every text passes through here, and a loop over codes is several times as fast as a pattern.
  for (let at = 0, end = 0; at < text.length; at = end) {
    const code = text.charCodeAt(at);
    end = at + 1;
    if (code === SPACE) {
      if (before === SPACE || isDigit(codeAt(text, end))) tokens += 1;
    } else if (code > 127) {
      const point = text.codePointAt(at) ?? code;
      if (point > 0xffff) end++;
      tokens += symbolTokens(point) + (before === SPACE && point >= 0x800 && !isPunctuation(point) ? 1 : 0);
    } else {
      if (isLower(code) || isCapital(code)) end = wordEnd(text, at);
      if (end === at + 1) tokens += 1;
      else {
        reach = isEnglishWord(text, at, end) ? ENGLISH_REACH : reach - 1;
        tokens += wordTokens(text, at, end - at, before, reach > 0);
      }
    }
    before = text.charCodeAt(end - 1);
  }
  return Math.ceil(tokens * MARGIN);
}

/** A word is a run of capitals, or of small letters after one capital at most. */
function wordEnd(text: string, start: number): number {
  const limit = Math.min(start + MAX_RUN, text.length);
  let end = start;
  while (end < limit && isCapital(text.charCodeAt(end))) end++;
  if (end > start + 1) return isLower(codeAt(text, end)) ? end - 1 : end;
  while (end < limit && isLower(text.charCodeAt(end))) end++;
  return end;
}

function isEnglishWord(text: string, start: number, end: number): boolean {
  const lengths = ENGLISH_LENGTHS[text.charCodeAt(start) & 31] as number;
  return ((lengths >> (end - start)) & 1) === 1 && ENGLISH_HASHES.has(wordHash(text, start, end));
}

/** The same in either letter case. */
function wordHash(text: string, start: number, end: number): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 33) + (text.charCodeAt(at) & 31)) & 0x3fffffff;
  return hash;
}

function wordTokens(text: string, start: number, length: number, before: number, isEnglish: boolean): number {
  const isCode =
    length > 16 || isLower(before) || isCapital(before) || isDigit(before) || before === UNDERSCORE;
  if (isCode) return length * 0.75;
  if (isCapital(text.charCodeAt(start + 1))) return 0.6 + length * 0.4;
  if (!isEnglish) return Math.max(1, length * 0.42);
  // The vocabulary holds most English words whole, but only in lower case and after a space.
  return 1 + Math.max(0, length - 3) * (before === SPACE && isLower(text.charCodeAt(start)) ? 0.03 : 0.15);
}

function codeAt(text: string, at: number): number {
  return at < text.length ? text.charCodeAt(at) : 0;
}

function isCapital(code: number): boolean {
  return code >= 65 && code <= 90;
}

function isLower(code: number): boolean {
  return code >= 97 && code <= 122;
}

function isDigit(code: number): boolean {
  return code >= 48 && code <= 57;
}

function symbolTokens(code: number): number {
  if (isPunctuation(code)) return 1.2;
  if (isCyrillic(code)) return 1;
  return code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
}

function isPunctuation(code: number): boolean {
  return code >= 0x2013 && code <= 0x2022;
}

function isCyrillic(code: number): boolean {
  return code >= 0x410 && code <= 0x44f;
}
