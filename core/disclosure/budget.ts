import { InputError } from '../errors.ts';
import { callByPriority } from './calls/exchanges.ts';
import type { CountTokens, Cut, CutRule } from './disclosure.ts';
import { fittingLength, type Passage, passagesOf } from './passages.ts';
import { byPriority } from './priority.ts';
import { estimateTokens } from './tokens.ts';

interface Fitted {
  text: string;
  cut: Cut;
}

const MIN_SAMPLE_LENGTH = 64_000;
/** The search stops at this share of the budget, or after this many counts. */
const FULL_ENOUGH = 0.95;
const MAX_COUNTS = 5;
/** How many passages that do not fit may be passed over, and the unused share at which one is cut short instead. */
const PACKING = { head: { misses: 0, waste: 0.04 }, priority: { misses: 8, waste: 0.15 } };

/**
 * The part of `text` that fits `budget` tokens by `count`: exactly the text less `cut.removed`, and never empty.
 * Passages are chosen by a quick estimate, which each real count corrects.
 */
export async function fitToBudget(
  text: string,
  budget: number,
  rule: CutRule,
  count: CountTokens,
): Promise<Fitted> {
  const sample = await countUntilOver(text, budget, count);
  if (sample.tokens <= budget) {
    return { text, cut: { tokensBefore: sample.tokens, tokensAfter: sample.tokens, removed: [] } };
  }
  const tokensPerEstimate = sample.tokens / Math.max(estimateTokens(sample.text), 1);
  const tokensBefore =
    sample.tokens + Math.round(estimateTokens(text.slice(sample.text.length)) * tokensPerEstimate);
  const ranked =
    rule === 'head'
      ? passagesOf(sample.text)
      : (callByPriority(text, budget) ?? byPriority(passagesOf(text)));

  let best: Fitted | undefined;
  let [fits, overflows] = [0, Number.POSITIVE_INFINITY];
  let allowance = (budget * 0.99) / tokensPerEstimate;
  for (let counts = 1; ; counts++) {
    const { kept, removed } = assemble(text, choose(ranked, allowance, rule));
    const tokens = await count(kept);
    if (tokens > budget) overflows = allowance;
    else {
      fits = allowance;
      if (!best || tokens > best.cut.tokensAfter)
        best = { text: kept, cut: { tokensBefore, tokensAfter: tokens, removed } };
    }
    if (best && (best.cut.tokensAfter >= budget * FULL_ENOUGH || counts >= MAX_COUNTS)) return best;
    if (!best && !(allowance >= 0.1))
      throw new InputError(`A budget of ${budget} tokens leaves no room for text; raise it.`);
    const scaled = (allowance * budget * 0.985) / Math.max(tokens, 1);
    const isPromising = scaled > fits && scaled < overflows && counts < MAX_COUNTS - 1;
    allowance = isPromising || overflows === Number.POSITIVE_INFINITY ? scaled : (fits + overflows) / 2;
  }
}

/** Counts the whole text, or a start of it that is already over the budget. */
export async function countUntilOver(
  text: string,
  budget: number,
  count: CountTokens,
): Promise<{ text: string; tokens: number }> {
  for (let limit = Math.max(budget * 8, MIN_SAMPLE_LENGTH); ; limit *= 4) {
    const sample = text.slice(0, fittingLength(text, limit));
    const tokens = await count(sample);
    if (!(tokens <= budget) || sample.length === text.length) return { text: sample, tokens };
  }
}

/** Takes passages in rank order, each with its context, for as long as the allowance lasts. */
function choose(ranked: Passage[], allowance: number, rule: CutRule): Passage[] {
  const chosen = new Set<Passage>();
  let left = allowance;
  let firstMiss: Passage | undefined;
  let misses = 0;
  for (const passage of ranked) {
    const group: Passage[] = [];
    for (let next: Passage | undefined = passage; next && !chosen.has(next); next = next.context)
      group.push(next);
    const cost = group.reduce((sum, each) => sum + costOf(each), 0);
    if (cost <= left) {
      for (const each of group) chosen.add(each);
      left -= cost;
    } else if (!passage.isWhole) {
      firstMiss ??= passage;
      if (misses++ >= PACKING[rule].misses) break;
    }
  }
  if (chosen.size === 0) firstMiss ??= ranked[0];
  if (firstMiss && !chosen.has(firstMiss) && left >= allowance * PACKING[rule].waste) {
    const { text } = firstMiss;
    const length = fittingLength(text, Math.floor((text.length * left) / costOf(firstMiss)));
    chosen.add({ ...firstMiss, text: text.slice(0, length) });
  }
  return [...chosen].sort((a, b) => a.start - b.start);
}

function costOf({ text, start, lineStart }: Passage): number {
  return estimateTokens(text) + (start === lineStart ? 1 : 0);
}

/** Of each gap between two passages, one line break or space stays, so that they do not run together. */
function assemble(text: string, passages: Passage[]): { kept: string; removed: [number, number][] } {
  const removed: [number, number][] = [];
  let kept = '';
  let at = 0;
  const keep = (start: number, end: number): void => {
    if (start > at) removed.push([at, start]);
    kept += text.slice(start, end);
    at = end;
  };
  for (const { start, lineStart, text: words } of passages) {
    const separator = lineStart > at && text[at] !== '\n' ? lineStart - 1 : at;
    if (kept !== '' && start > at && /\s/.test(text.charAt(separator))) keep(separator, separator + 1);
    keep(start, start + words.length);
  }
  keep(text.length, text.length);
  return { kept, removed };
}
