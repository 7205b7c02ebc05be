import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parsePricesOnce } from '../../../workers/price-files/price-cache.ts';
import { parsePrices, readPrices } from '../../../workers/price-files/read-prices.ts';
import { scratchFolder } from '../../support/cli.ts';

const RELEASE = {
  ticker: 'ZZQ',
  permno: null,
  releasedAt: Date.parse('2024-05-02T07:00-04:00'),
  ownReturn: null,
  flags: [],
};
/** A column that is not read makes the file large enough to be kept. */
const NOTE = 'x'.repeat(10_000);

function site() {
  const folder = scratchFolder();
  const cache = { file: join(folder, 'cache', 'prices'), program: join(folder, 'program') };
  const file = join(folder, 'prices', 'all.csv');
  for (const made of [cache.program, join(folder, 'prices')]) mkdirSync(made);
  writeFileSync(join(cache.program, 'main.js'), 'one');
  const write = (close) => {
    const lines = [
      'permno,ticker,date,close,other,note',
      '10001,ZZQ,2024-05-01,100,100,',
      `10001,ZZQ,2024-05-02,${close},105,`,
      '10001,ZZQ,never,1,1,',
      ...Array.from({ length: 110 }, (_, at) => `${20_000 + at},,2024-05-01,1,1,${NOTE}`),
    ];
    writeFileSync(file, lines.join('\n'));
    utimesSync(file, 1e9, 1e9);
  };
  write(110);
  const settings = { prices: [join(folder, 'prices')] };
  const reaction = async (more = {}) => {
    const book = await readPrices({ ...settings, ...more }, (all) => parsePricesOnce(all, cache));
    return book.outcomesOf(RELEASE).reaction.value;
  };
  return { folder, cache, settings, write, reaction, copy: () => statSync(cache.file).ino };
}

test('a second reading comes from the cache, and is the same in all', async () => {
  const { cache, settings, reaction, copy } = site();
  expect(await reaction()).toBeCloseTo(0.1);
  const first = copy();
  const kept = await parsePricesOnce(settings, cache);
  expect(kept).toStrictEqual(await parsePrices(settings));
  expect(kept.problems).toHaveLength(1);
  expect(await reaction()).toBeCloseTo(0.1);
  expect(copy()).toBe(first);
});

test('any change of content, files, settings or program is read anew', async () => {
  const { folder, cache, write, reaction, copy } = site();
  await reaction();
  // The file keeps its size and its time.
  write(120);
  expect(await reaction()).toBeCloseTo(0.2);
  expect(await reaction({ priceColumn: ['close=other'] })).toBeCloseTo(0.05);
  await reaction();
  const before = copy();
  writeFileSync(join(cache.program, 'main.js'), 'two');
  await reaction();
  expect(copy()).not.toBe(before);
  writeFileSync(join(folder, 'prices', 'more.csv'), 'permno,date,ret\n10001,2024-05-02,0.03');
  expect(await reaction()).toBeCloseTo(0.03);
});

test('a cache that is damaged, or cannot be written, changes nothing', async () => {
  const { cache, reaction } = site();
  await reaction();
  const content = readFileSync(cache.file);
  const at = content.indexOf(Buffer.from(Float64Array.of(await reaction()).buffer));
  expect(at).toBeGreaterThan(0);
  writeFileSync(cache.file, content.fill(0, at, at + 8));
  expect(await reaction()).toBeCloseTo(0.1);
  cache.file = join(cache.file, 'below a file');
  expect(await reaction()).toBeCloseTo(0.1);
});
