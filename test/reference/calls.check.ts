import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { inspect } from '../../apps/operations/inspect/inspect.ts';
import { readDictionary } from '../../apps/operations/results/read-dictionary.ts';
import { fitToBudget } from '../../core/disclosure/budget.ts';
import { estimateTokens } from '../../core/disclosure/tokens.ts';
import { dictionaryTone } from '../../core/evaluation/dictionary.ts';

const data = (...parts) => join(process.env.REFERENCE_DATA, ...parts);
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
const calls = [];

beforeAll(async () => {
  const rows = inspect([data('transcripts.jsonl')], { prices: [data('prices.csv')] }, () => {});
  for await (const row of rows) calls.push(row);
});

test('all three parts are found in 97% of the calls, and a call without parts is flagged', () => {
  const found = calls.filter(({ parts }) => parts?.remarks && parts.questions && parts.answers);
  console.log(`all three parts: ${found.length} of ${calls.length}`);
  expect(calls).toHaveLength(1622);
  expect(found.length / calls.length).toBeGreaterThanOrEqual(0.97);
  for (const { id, parts, flags } of calls) expect(flags.includes('parts_unknown'), id).toBe(!parts);
});

test.each([
  ['remarks', 0.539],
  ['answers', 0.518],
  ['questions', 0.568],
])('the tone of the %s has an AUC near %f', async (part, expected) => {
  const dictionary = await readDictionary(data('loughran-mcdonald', 'wordlists_2018.csv'));
  const [ups, downs] = [[], []];
  for (const { parts, returns } of calls) {
    if (!parts?.[part] || returns.reaction.return === null) continue;
    (returns.reaction.return > 0 ? ups : downs).push(dictionaryTone(dictionary, parts[part]).tone);
  }
  const wins = sum(ups.map((up) => sum(downs.map((down) => (Math.sign(up - down) + 1) / 2))));
  const auc = wins / ups.length / downs.length;
  console.log(`AUC of the ${part}: ${auc.toFixed(3)} on ${ups.length + downs.length} calls`);
  expect(Math.abs(auc - expected)).toBeLessThan(0.01);
});

test.each([
  [8192, 0.4],
  [2048, 0.05],
])("a cut to %i tokens keeps %f of the analysts' questions", async (budget, least) => {
  const shares = [];
  for (const { text, parts } of calls.filter((call, at) => at % 4 === 0 && call.parts?.questions)) {
    const fitted = await fitToBudget(text, budget, 'priority', async (part) => estimateTokens(part));
    expect(estimateTokens(fitted.text)).toBeLessThanOrEqual(budget);
    const asked = parts.questions.split('\n').filter((line) => line.includes('?'));
    shares.push(asked.filter((line) => fitted.text.includes(line)).length / Math.max(asked.length, 1));
  }
  const [mean, enough] = [sum(shares) / shares.length, shares.filter((share) => share >= least).length];
  console.log(
    `questions kept at ${budget}: ${mean.toFixed(3)}; enough in ${enough} of ${shares.length} calls`,
  );
  expect(mean).toBeGreaterThanOrEqual(least);
});
