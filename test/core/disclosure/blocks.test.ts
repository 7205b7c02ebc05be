import fc from 'fast-check';
import { expect, test } from 'vitest';
import { blocksOf } from '../../../core/disclosure/blocks.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';

const RUNS = { seed: 7, numRuns: 150 };
const COUNTERS = [
  estimateTokens,
  (text) => Buffer.byteLength(text),
  (text) => Math.ceil(text.length / 4) + 3,
  (text) => text.split(/\s+/).length + 5 * (text.match(/\d/g)?.length ?? 0),
];
const scraps = fc.constantFrom(
  'Sales fell. ',
  'word ',
  '\n',
  '\n\n',
  '12,5',
  '😀',
  '売上。',
  'x'.repeat(90),
  ' ',
);

test('blocks fit, split no character and lose nothing, whatever the text and the tokenizer', async () => {
  const texts = fc.array(scraps, { maxLength: 300, size: 'max' }).map((all) => all.join(''));
  const cases = [texts, fc.integer({ min: 8, max: 400 }), fc.constantFrom(...COUNTERS)];
  await fc.assert(
    fc.asyncProperty(...cases, async (text, budget, count) => {
      const blocks = await blocksOf(text, budget, async (part) => count(part));
      expect(blocks.map((block) => block.text).join('')).toBe(text);
      const isSound = (block) =>
        block.text !== '' && block.text.isWellFormed() && block.tokens === count(block.text);
      expect(blocks.filter((block) => !isSound(block) || block.tokens > budget)).toEqual([]);
    }),
    RUNS,
  );
});

test('paragraphs stay whole, in few and even blocks, for few counts', async () => {
  const lengths = fc.array(fc.integer({ min: 1, max: 6 }), { minLength: 100, maxLength: 300 });
  const cases = [lengths, fc.integer({ min: 1_500, max: 4_000 }), fc.constantFrom(...COUNTERS)];
  await fc.assert(
    fc.asyncProperty(...cases, async (sentences, budget, count) => {
      const text = sentences.map((n, at) => `${'Our sales fell again. '.repeat(n)}See ${at}.\n`).join('');
      let counts = 0;
      const blocks = await blocksOf(text, budget, async (part) => {
        counts++;
        return count(part);
      });
      const sizes = blocks.map(({ tokens }) => tokens);
      expect(blocks.every((block) => block.text.endsWith('\n'))).toBe(true);
      expect(blocks.length).toBeLessThanOrEqual(Math.ceil(count(text) / (budget * 0.9)));
      expect(Math.min(...sizes)).toBeGreaterThanOrEqual(Math.max(...sizes) * 0.7);
      expect(counts).toBeLessThanOrEqual(1 + 3 * blocks.length);
    }),
    RUNS,
  );
});

test('a call is split between turns', async () => {
  const turn = (name) => `${name}\n${'Well, sales fell again this year.\n'.repeat(7)}`;
  const text = `Operator\nGood day.\n${(turn('Pim Quillon') + turn('Ula Brandvik')).repeat(10)}`;
  const blocks = await blocksOf(text, 2_200, async (part) => part.length);
  expect(blocks.map((block) => block.text.split('\n')[0])).toEqual([
    'Operator',
    expect.stringMatching(/^(?:Pim|Ula)/),
    expect.stringMatching(/^(?:Pim|Ula)/),
  ]);
});

test('a budget with no room is refused', async () => {
  await expect(blocksOf('Sales fell.', 2, async (part) => part.length + 5)).rejects.toThrow(/no room/);
});
