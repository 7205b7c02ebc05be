const PIECE = /[A-Z]{2,24}(?![a-z])|[A-Z]?[a-z]{1,24}|[^ ]|(?<= ) | (?=\d)/gu;
/** Frequent in English disclosures, and rare in other languages. */
const ENGLISH = new Set(
  'the and of that with this from our we you for are were will which have it its net total income revenue revenues sales cash operating other share shares quarter year months ended expenses assets'.split(
    ' ',
  ),
);
/** Words count as English for this long after one of the above. */
const ENGLISH_REACH = 16;
const MARGIN = 1.05;

/**
 * A cautious token count for a byte-level BPE whose tokenizer is not at hand. It follows SmolLM2's, whose
 * vocabulary is the smallest among the usual models: a token for each digit, and up to one for each byte
 * outside the common alphabets.
 */
export function estimateTokens(text: string): number {
  let tokens = 0;
  let reach = 0;
  for (const { 0: piece, index } of text.matchAll(PIECE)) {
    const code = piece.codePointAt(0) ?? 0;
    const before = text.charAt(index - 1);
    if (code > 127) tokens += symbolTokens(code);
    else if (piece.length === 1) tokens += 1;
    else {
      reach = ENGLISH.has(piece.toLowerCase()) ? ENGLISH_REACH : reach - 1;
      tokens += wordTokens(piece, before, reach > 0);
    }
    if (before === ' ' && code >= 0x800 && !isPunctuation(code)) tokens += 1;
  }
  return Math.ceil(tokens * MARGIN);
}

function wordTokens(word: string, before: string, isEnglish: boolean): number {
  const { length } = word;
  const isCode = length > 16 || (before !== ' ' && /\w/.test(before));
  if (isCode) return length * 0.75;
  if (isCapital(word, 1)) return 0.6 + length * 0.4;
  if (!isEnglish) return Math.max(1, length * 0.42);
  // The vocabulary holds most English words whole, but only in lower case and after a space.
  return 1 + Math.max(0, length - 3) * (before === ' ' && !isCapital(word, 0) ? 0.03 : 0.15);
}

function isCapital(word: string, index: number): boolean {
  return word.charAt(index) <= 'Z';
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
