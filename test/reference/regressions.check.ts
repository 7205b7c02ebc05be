import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'csv-stringify/sync';
import { expect, test } from 'vitest';
import { readDictionary } from '../../apps/operations/results/read-dictionary.ts';
import { dictionaryTone } from '../../core/evaluation/dictionary.ts';
import { readPrices } from '../../workers/price-files/read-prices.ts';
import { jsonLines, scratchFolder, tribunal } from '../support/cli.ts';

const data = (...parts) => join(process.env.REFERENCE_DATA, ...parts);
const FORMULAS = [
  'return ~ tone',
  'return ~ opening_tone + closing_tone + length + last_tone',
  'return ~ tone + length | ticker',
  'return ~ tone + last_tone | ticker + year',
  'return ~ closing_tone | ticker + month',
];

/** A row for each call. A firm's first has no earlier tone, and so is left out of some models. */
async function tableOfCalls() {
  const dictionary = await readDictionary(data('loughran-mcdonald', 'wordlists_2018.csv'));
  const prices = await readPrices({ prices: [data('prices.csv')] });
  const lastTones = new Map();
  return jsonLines(readFileSync(data('transcripts.jsonl'), 'utf8')).map(
    ({ ticker, released_at, form, text }) => {
      const toneOf = (words) => dictionaryTone(dictionary, words).tone;
      const { reaction } = prices.outcomesOf({
        ticker,
        form,
        items: [],
        releasedAt: Date.parse(released_at),
        flags: [],
        ownReturn: null,
      });
      const row = {
        ticker,
        return_date: reaction.date,
        return: reaction.value,
        tone: toneOf(text.slice(0, 20_000)),
        opening_tone: toneOf(text.slice(0, 5000)),
        closing_tone: toneOf(text.slice(-10_000)),
        length: text.length,
        last_tone: lastTones.get(ticker),
      };
      lastTones.set(ticker, row.tone);
      return row;
    },
  );
}

/** To six digits, whatever the unit. */
function near(expected) {
  if (typeof expected === 'number') return expect.closeTo(expected, 6 - Math.log10(Math.abs(expected)));
  if (Array.isArray(expected)) return expected.map(near);
  return Object.fromEntries(Object.entries(expected).map(([key, value]) => [key, near(value)]));
}

test("regress gives statsmodels' estimates, errors, tests and intervals on the real calls", async () => {
  const path = join(scratchFolder(), 'calls.csv');
  writeFileSync(path, stringify(await tableOfCalls(), { header: true }));
  const running = tribunal(['regress', ...FORMULAS, '--judgments', path, '--json']);
  const oracle = fileURLToPath(new URL('statsmodels_oracle.py', import.meta.url));
  const expected = JSON.parse(execFileSync(process.env.REFERENCE_PYTHON, [oracle, path, ...FORMULAS]));
  const { code, stdout, stderr } = await running;
  expect([code, stderr]).toEqual([0, '']);
  const { models } = JSON.parse(stdout);
  console.log(models.map(({ formula, n, clusters }) => `${formula}: ${n} calls, ${clusters.ticker} firms`));
  expect(models[0].n).toBeGreaterThan(1500);
  expect(models).toMatchObject(near(expected));
});
