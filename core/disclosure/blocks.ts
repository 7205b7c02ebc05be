import { InputError } from '../errors.ts';
import { countUntilOver } from './budget.ts';
import { callTurns } from './calls/parts.ts';
import type { CountTokens } from './disclosure.ts';
import { fittingLength } from './passages.ts';
import { sentenceSpans } from './sentences.ts';
import { estimateTokens } from './tokens.ts';

export interface Block {
  text: string;
  tokens: number;
}

/** A stretch that stays in one block. Its tokens are an estimate, which each count of its block corrects. */
interface Piece extends Block {
  opensTurn?: boolean;
}

/** Blocks that fit are planned afresh at most this often, to be fewer or more even. */
const MAX_ROUNDS = 3;
/** The smallest block's share of the largest. */
const EVEN_ENOUGH = 0.7;
/** Each plan that overflows lowers the next one's aim, and faster each time. */
const CAUTION = 0.99;
const SCRAPS_TO_A_BLOCK = 16;

/**
 * `text` as few blocks of about even size, each within `budget` tokens by `count`. Joined, they are exactly the text.
 * It takes one count, and then one for each block that it tries.
 */
export async function blocksOf(text: string, budget: number, count: CountTokens): Promise<Block[]> {
  if (text === '') return [];
  const sample = await countUntilOver(text, budget, count);
  if (sample.tokens <= budget) return [sample];
  const counted = new Map([[sample.text, sample.tokens]]);
  const tokens = (sample.tokens * estimateTokens(text)) / Math.max(estimateTokens(sample.text), 1);
  let pieces = paragraphsOf({ text, tokens });
  let best: Block[] | undefined;
  for (let [round, overflows] = [1, 0]; ; round++) {
    const limit = budget * CAUTION ** (overflows ** 2);
    pieces = pieces.flatMap((piece) => within(piece, limit));
    const plan = planOf(pieces, limit);
    if (best && plan.length >= best.length && isEven(best)) return best;
    const blocks: Block[] = [];
    for (const group of plan) {
      const words = joined(group).text;
      const block = { text: words, tokens: counted.get(words) ?? (await count(words)) };
      if (!(block.tokens <= budget) && fittingLength(words, 1) === words.length)
        throw new InputError(`A budget of ${budget} tokens leaves no room for text; raise it.`);
      counted.set(words, block.tokens);
      scale(group, block.tokens);
      blocks.push(block);
    }
    if (!blocks.every((block) => block.tokens <= budget)) overflows++;
    else if (!best || blocks.length <= best.length) best = blocks;
    if (best && round >= MAX_ROUNDS) return best;
  }
}

/** A speaker's name stays with the first words below it. */
function paragraphsOf(whole: Block): Piece[] {
  const { text } = whole;
  const turns = callTurns(text) ?? [];
  const turnStarts = new Set(turns.map(({ start }) => start));
  const belowNames = new Set(
    turns.flatMap(({ start, paragraphs: [words = ''] }) => {
      const end = text.indexOf('\n', start);
      return text.endsWith(words, end) ? [] : [end + 1];
    }),
  );
  const breaks = [...text.matchAll(/\n+/g)].map(({ 0: gap, index }) => index + gap.length);
  const starts = [0, ...breaks.filter((at) => at < text.length && !belowNames.has(at))];
  return splitAt(whole, starts).map((piece, at) => ({
    ...piece,
    opensTurn: turnStarts.has(starts[at] ?? 0),
  }));
}

/** A piece as it is; or its sentences, if it is over the limit; or scraps of a sentence that is. */
function within(piece: Piece, limit: number): Piece[] {
  const { text, tokens } = piece;
  if (tokens <= limit || fittingLength(text, 1) === text.length) return [piece];
  const starts = [0, ...sentenceSpans(text).flatMap(([start], at) => (at > 0 ? [start] : []))];
  if (starts.length === 1) {
    const length = Math.floor((text.length * limit) / tokens / SCRAPS_TO_A_BLOCK);
    const after = (at: number): number => {
      const end = at + fittingLength(text.slice(at), length);
      return text[end] === ' ' && end + 1 < text.length ? end + 1 : end;
    };
    for (let at = after(0); at < text.length; at = after(at)) starts.push(at);
  }
  return splitAt(piece, starts).flatMap((each) => within(each, limit));
}

function splitAt({ text, tokens }: Block, starts: number[]): Piece[] {
  const texts = starts.map((start, at) => text.slice(start, starts[at + 1]));
  return scale(
    texts.map((words) => ({ text: words, tokens: Math.max(estimateTokens(words), 1) })),
    tokens,
  );
}

function scale(pieces: Piece[], tokens: number): Piece[] {
  const factor = Math.max(tokens, 1) / tokensOf(pieces);
  for (const piece of pieces) piece.tokens *= factor;
  return pieces;
}

/** Blocks end between turns, unless that takes more of them or leaves them uneven. */
function planOf(pieces: Piece[], limit: number): Piece[][] {
  const byParagraph = evenGroups(
    pieces.map((piece) => [piece]),
    limit,
  );
  const turns: Piece[][] = [];
  for (const piece of pieces) {
    if (piece.opensTurn || turns.length === 0) turns.push([]);
    turns.at(-1)?.push(piece);
  }
  const units = turns.flatMap((turn) => (tokensOf(turn) <= limit ? [turn] : turn.map((piece) => [piece])));
  const byTurn = evenGroups(units, limit);
  return byTurn.length === byParagraph.length && isEven(byTurn.map(joined)) ? byTurn : byParagraph;
}

/** The fewest groups of whole units within the limit, each as near as can be to an even share of what is left. */
function evenGroups(units: Piece[][], limit: number): Piece[][] {
  const sums = [0];
  for (const unit of units) sums.push((sums.at(-1) ?? 0) + tokensOf(unit));
  // A block that was counted at exactly the limit must not pass it by rounding.
  const size = (from: number, to: number): number => (sums[to] ?? 0) - (sums[from] ?? 0) - 1e-6;
  // Filling groups from the back shows how early each may end.
  const earliestEnds = [units.length];
  for (let at = units.length - 1; at > 0; at--) {
    if (size(at - 1, earliestEnds.at(-1) ?? 0) > limit) earliestEnds.push(at);
  }
  let start = 0;
  return earliestEnds.reverse().map((earliest, done) => {
    const from = start;
    const share = size(from, units.length) / (earliestEnds.length - done);
    const isNearer = (end: number): boolean => size(from, end) + size(from, end + 1) < 2 * share;
    start = Math.max(earliest, from + 1);
    while (start < units.length && size(from, start + 1) <= limit && isNearer(start)) start++;
    return units.slice(from, start).flat();
  });
}

function isEven(blocks: Block[]): boolean {
  const largest = blocks.reduce((most, { tokens }) => Math.max(most, tokens), 0);
  return blocks.every(({ tokens }) => tokens >= largest * EVEN_ENOUGH);
}

function joined(pieces: Piece[]): Block {
  return { text: pieces.map(({ text }) => text).join(''), tokens: tokensOf(pieces) };
}

function tokensOf(pieces: Piece[]): number {
  return pieces.reduce((sum, { tokens }) => sum + tokens, 0);
}
