import type { Measured, TokenLogprob } from './judgment.ts';

/** OpenAI and vLLM write -9999, and llama.cpp -3.4e38, where they have no number. */
const NO_NUMBER = -9999;

export interface LabelTokens {
  /** The tokens that overlap the label's value. */
  tokens: TokenLogprob[];
  /** The bytes of the first one that come before the value, such as ` "`. */
  lead: string;
}

/**
 * Finds the label by byte offset, since tokenizers split it differently and may join it to the quote.
 * Null when the tokens do not spell the reply, or one of the label's has no usable number.
 */
export function findLabelTokens(
  stream: TokenLogprob[],
  before: string,
  spelling: string,
): LabelTokens | null {
  const label = asBytes(spelling);
  const pieces = stream.map(bytesOf);
  // The last match, because a reasoning model's tokens begin with thoughts that may draft the reply.
  const match = pieces.join('').lastIndexOf(asBytes(before) + label);
  if (match < 0) return null;
  const start = match + asBytes(before).length;
  const found: LabelTokens = { tokens: [], lead: '' };
  let offset = 0;
  for (const [index, piece] of pieces.entries()) {
    if (offset + piece.length > start && offset < start + label.length) {
      if (found.tokens.length === 0) found.lead = piece.slice(0, start - offset);
      found.tokens.push(stream[index] as TokenLogprob);
    }
    offset += piece.length;
  }
  return found.tokens.every(hasNumber) ? found : null;
}

export function labelConfidence({ tokens }: LabelTokens): number {
  return probability(totalLogprob(tokens) / tokens.length);
}

/**
 * Each label's share of the alternatives at the label's first token. A label that is not among them is
 * unknown, and a token that could begin two labels (`ne`) counts for neither.
 */
export function labelProbabilities(
  { tokens, lead }: LabelTokens,
  { label: chosen, spelling }: { label: string; spelling: string },
  labels: readonly string[],
): Measured['probabilities'] {
  const spelt = (label: string): string => asBytes(spelling === chosen ? label : inCaseOf(spelling, label));
  const first = tokens[0] as TokenLogprob;
  const others = (first.top_logprobs ?? []).filter((other) => bytesOf(other) !== bytesOf(first));
  const shares = unknownProbabilities(labels);
  for (const candidate of [first, ...others].filter(hasNumber)) {
    const piece = bytesOf(candidate);
    const [label, ...rivals] = labels.filter((name) => begins(piece, lead, spelt(name)));
    if (label && rivals.length === 0) {
      shares[label] = Math.min((shares[label] ?? 0) + probability(candidate.logprob), 1);
    }
  }
  shares[chosen] = Math.max(shares[chosen] ?? 0, probability(totalLogprob(tokens)));
  return shares;
}

export function unknownProbabilities(labels: readonly string[]): Measured['probabilities'] {
  return Object.fromEntries(labels.map((label) => [label, null]));
}

/** A model that writes `Positive` would also have written `Negative`. */
function inCaseOf(spelling: string, label: string): string {
  const capitals = spelling === spelling.toUpperCase() ? label.length : Number(/^[A-Z]/.test(spelling));
  return label.slice(0, capitals).toUpperCase() + label.slice(capitals).toLowerCase();
}

function begins(piece: string, lead: string, label: string): boolean {
  const value = `${lead}${label}"`;
  return piece.length > lead.length && (value.startsWith(piece) || piece.startsWith(value));
}

/** A string with one character to a byte, so that string offsets are byte offsets. */
function bytesOf({ token, bytes }: TokenLogprob): string {
  return bytes ? String.fromCharCode(...bytes) : asBytes(token);
}

function asBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

function hasNumber({ logprob }: TokenLogprob): boolean {
  return Number.isFinite(logprob) && logprob > NO_NUMBER;
}

function totalLogprob(tokens: TokenLogprob[]): number {
  return tokens.reduce((sum, { logprob }) => sum + logprob, 0);
}

function probability(logprob: number): number {
  return Math.min(Math.exp(logprob), 1);
}
