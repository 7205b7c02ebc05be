import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { blocksOf } from '../../core/disclosure/blocks.ts';
import { fitToBudget } from '../../core/disclosure/budget.ts';
import { callTurns, partsOf } from '../../core/disclosure/calls/parts.ts';
import { cleanSource } from '../../core/disclosure/clean.ts';
import { estimateTokens } from '../../core/disclosure/tokens.ts';

const count = async (text) => estimateTokens(text);
const calls = readFileSync(join(process.env.REFERENCE_DATA, 'transcripts.jsonl'), 'utf8')
  .trim()
  .split('\n')
  .map((line) => cleanSource({ format: 'text', body: JSON.parse(line).text }).text);
const some = calls.filter((_, at) => at % 8 === 0);

test('all three parts are found in at least 97% of real calls', () => {
  const found = calls.map(partsOf).filter((parts) => parts?.remarks && parts.questions && parts.answers);
  console.log(`calls with three parts: ${found.length} of ${calls.length}`);
  expect(calls).toHaveLength(1622);
  expect(found.length / calls.length).toBeGreaterThanOrEqual(0.97);
});

test("a cut to 8,192 tokens keeps at least 40% of the analysts' words, with their answers", async () => {
  const shares = [];
  for (const text of some) {
    const turns = callTurns(text) ?? [];
    const { cut } = await fitToBudget(text, 8192, 'priority', count);
    const isKept = ({ start, end }) => !cut.removed.some(([from, to]) => from < end && to > start);
    const words = (asked) => asked.flatMap(({ paragraphs }) => paragraphs).join('').length;
    const asked = turns.filter(({ part }) => part === 'questions');
    if (asked.length > 0) shares.push(words(asked.filter(isKept)) / words(asked));
  }
  shares.sort((a, b) => a - b);
  const mean = shares.reduce((sum, share) => sum + share, 0) / shares.length;
  console.log(
    `questions kept in ${shares.length} calls: mean ${mean.toFixed(3)}, least ${shares[0].toFixed(3)}`,
  );
  expect(shares[0]).toBeGreaterThanOrEqual(0.4);
});

test('the blocks of a call fit their budget, and together are the call', async () => {
  for (const text of some) {
    const blocks = await blocksOf(text, 2048, count);
    expect(blocks.map((block) => block.text).join('')).toBe(text);
    expect(Math.max(...blocks.map((block) => estimateTokens(block.text)))).toBeLessThanOrEqual(2048);
  }
});
