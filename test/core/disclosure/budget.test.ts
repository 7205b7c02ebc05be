import { expect, test } from 'vitest';
import { fitToBudget } from '../../../core/disclosure/budget.ts';
import { estimateTokens } from '../../../core/disclosure/tokens.ts';

const count = async (text) => estimateTokens(text);
const many = (length, line) => Array.from({ length }, (_, index) => line(index));

const HEADLINE = 'Revenue fell 12% to $410 million, and earnings per share were $0.31 in the quarter.';
const OUTLOOK = [
  'Outlook',
  'Measure | Prior | Current',
  'Revenue | $1.9 billion | $1.7 billion',
  'EPS | $1.60 | $1.25',
].join('\n');
const RISK = 'The Company received a subpoena about its valve business.';
const RELEASE = [
  'Tarnwick Pumps Reports Second-Quarter Results',
  HEADLINE,
  'Around the Company',
  ...many(
    60,
    (index) => `Our team in district ${index} opened a showroom and welcomed visitors from nearby towns.`,
  ),
  OUTLOOK,
  'Legal Matters',
  RISK,
  'Forward-Looking Statements',
  ...many(20, (index) => `Actual results may differ materially for reason ${index}, including litigation.`),
  'Consolidated Balance Sheets',
  ...many(60, (index) => `Asset class ${index} | 1,${index + 100} | 2,${index + 100}`),
].join('\n');

test('a text that fits is left alone', async () => {
  const tokens = estimateTokens(RELEASE);
  expect(await fitToBudget(RELEASE, tokens, 'priority', count)).toEqual({
    text: RELEASE,
    cut: { tokensBefore: tokens, tokensAfter: tokens, removed: [] },
  });
});

test.each([200, 1_000])('%i tokens keep the headline, the outlook table and the risk', async (budget) => {
  const { text, cut } = await fitToBudget(RELEASE, budget, 'priority', count);
  for (const part of [HEADLINE, OUTLOOK, RISK]) expect(text).toContain(part);
  expect(text).not.toMatch(/differ materially|Asset class/);
  expect(cut.tokensAfter).toBeGreaterThan(budget * 0.85);
});

test('the statements come in before the boilerplate', async () => {
  const { text } = await fitToBudget(RELEASE, estimateTokens(RELEASE) - 200, 'priority', count);
  expect(text).toContain('Asset class 59');
  expect(text).not.toContain('reason 19');
});

test('the head rule keeps the start', async () => {
  const { text, cut } = await fitToBudget(RELEASE, 300, 'head', count);
  expect(RELEASE.startsWith(text)).toBe(true);
  expect(cut.removed).toEqual([[text.length, RELEASE.length]]);
  expect(cut.tokensAfter).toBeGreaterThan(270);
});

test('a budget with no room is refused', async () => {
  await expect(fitToBudget(RELEASE, 0, 'priority', count)).rejects.toThrow(/leaves no room/);
});
