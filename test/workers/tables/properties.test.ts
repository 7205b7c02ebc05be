import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { readNumber } from '../../../core/cell-numbers.ts';
import { InputError } from '../../../core/errors.ts';
import { disclosureTable } from '../../../workers/disclosure-files/detail-columns.ts';
import { readDisclosures } from '../../../workers/disclosure-files/read-disclosures.ts';
import { readPrices } from '../../../workers/price-files/read-prices.ts';
import { readSpelling } from '../../../workers/tables/dates.ts';
import { JsonSplitter } from '../../../workers/tables/json.ts';
import { readTable } from '../../../workers/tables/read-table.ts';
import { fileOf, parquet, workbook } from '../../support/input-files.ts';

const seeded = (numRuns) => ({ seed: 20240502, numRuns });
const textOf = (pieces, maxLength) => fc.string({ unit: fc.constantFrom(...pieces), maxLength });
const AWKWARD = textOf([...'a1 ,;|\t\n"\\{}[]é😀', 'NaN'], 12);
const HEADER = 'ticker,date,close,text';
const RECORD = { ticker: 'A', date: '2024-05-02', close: 12.5, text: 'Sales rose.' };

async function all(rows) {
  const list = [];
  for await (const row of rows) list.push(row);
  return list;
}

test.each([
  ['csv', (records) => Papa.unparse(records)],
  ['tsv', (records) => Papa.unparse(records, { delimiter: '\t' })],
  ['jsonl', (records) => records.map((record) => JSON.stringify(record)).join('\n')],
  ['json', (records) => JSON.stringify(records, null, 1)],
  ['parquet', parquet],
])('any texts come back from %s as they were written', async (extension, write) => {
  const path = fileOf(`a.${extension}`, '');
  await fc.assert(
    fc.asyncProperty(fc.array(AWKWARD, { minLength: 1 }), async (texts) => {
      writeFileSync(path, write(texts.map((text) => ({ ...RECORD, text }))));
      const rows = await all(readTable(path, disclosureTable('text', {})));
      expect(rows.map((row) => row.problem ?? row.cell('text'))).toEqual(texts);
    }),
    seeded(60),
  );
});

test('a JSON array splits into its elements wherever its chunks end', () => {
  const elements = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 3 }), AWKWARD));
  fc.assert(
    fc.property(elements, fc.integer({ min: 1, max: 9 }), (values, size) => {
      const [json, splitter] = [JSON.stringify(values), new JsonSplitter(true)];
      const chunks = json.match(new RegExp(`[^]{1,${size}}`, 'g'));
      const pieces = chunks.flatMap((chunk) => splitter.write(chunk).map((piece) => piece.json));
      splitter.end();
      expect(pieces).toEqual(values.map((value) => JSON.stringify(value)));
    }),
    seeded(300),
  );
});

test.each([
  ['csv', `${HEADER}\nA,05/14/2024,12.5,"Sales rose."\nA,2024-05-15 16:00,"1,200.5",Fell.\n`],
  ['csv.gz', gzipSync(`${HEADER}\nA,2024-05-02,12.5,Sales rose.\n`)],
  ['json', JSON.stringify([RECORD, RECORD])],
  ['jsonl', JSON.stringify(RECORD)],
  ['xlsx', workbook({ One: [Object.keys(RECORD), Object.values(RECORD)] })],
  ['parquet', parquet([RECORD, RECORD])],
])('a damaged %s file gives rows or problems, and never a crash', async (extension, content) => {
  const [clean, path] = [Buffer.from(await content), fileOf(`a.${extension}`, '')];
  const edits = fc.array(fc.tuple(fc.nat(clean.length - 1), fc.nat(255)), { maxLength: 4 });
  await fc.assert(
    fc.asyncProperty(edits, fc.option(fc.nat(clean.length), { freq: 2 }), async (changes, end) => {
      const bytes = Buffer.from(clean);
      for (const [at, byte] of changes) bytes[at] = byte;
      writeFileSync(path, bytes.subarray(0, end ?? undefined));
      expect(await all(readDisclosures([{ path, bytes: bytes.length }], {}))).not.toEqual([]);
      await readPrices({ prices: [path] }).catch((error) => expect(error).toBeInstanceOf(InputError));
    }),
    seeded(80),
  );
});

test('a number means the same in the spelling of any locale', () => {
  const locales = fc.constantFrom(
    ['en-US', 'point'],
    ['de-CH', 'point'],
    ['de-DE', 'comma'],
    ['fr-FR', 'comma'],
  );
  fc.assert(
    fc.property(fc.integer(), locales, (cents, [locale, mark]) => {
      expect(readNumber((cents / 100).toLocaleString(locale))[mark]).toBe(cents / 100);
    }),
    seeded(300),
  );
});

test('whatever is read as a date is a real day', () => {
  const pieces = [...'-/.: TZ+', '0', '02', '13', '31', '2024', '99', 'Feb', 'pm', 'ET'];
  fc.assert(
    fc.property(textOf(pieces, 9), (text) => {
      const date = readSpelling(text)?.date ?? {};
      for (const day of typeof date === 'string' ? [date] : Object.values(date)) {
        expect(new Date(day).toISOString().slice(0, 10)).toBe(day);
      }
    }),
    seeded(3000),
  );
});

const keyed = (count, value) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [`k${at}`, value]));

test.each([
  ['many rows', 'csv', (n) => `${HEADER}\n${'A,05/14/2024,1,x\n'.repeat(n)}`],
  ['many rows that nothing settles', 'csv', (n) => `${HEADER}\n${'A,03/04/2024,"1,234",x\n'.repeat(n / 4)}`],
  ['one long cell', 'csv', (n) => `${HEADER}\nA,2024-05-02,1,"${'a ""b""\n'.repeat(20 * n)}"`],
  ['unclosed quotes', 'csv', (n) => `${HEADER}\n${'A,2024-05-02,1,"x\n'.repeat(n)}`],
  ['many columns', 'csv', (n) => `${HEADER}${',x'.repeat(n)}\n${'A,2024-05-02\n'.repeat(n)}`],
  [
    'many tickers side by side',
    'csv',
    (n) => `Price${',Close'.repeat(n)}\nTicker,${Object.keys(keyed(n))}\n${'2024-05-02,1\n'.repeat(n)}`,
  ],
  ['one long line', 'json', (n) => JSON.stringify(Array(n).fill(RECORD))],
  ['one long string', 'jsonl', (n) => JSON.stringify({ ...RECORD, text: 'NaN "<p '.repeat(20 * n) })],
  ['columns of unequal length', 'json', (n) => JSON.stringify({ a: keyed(n, 1), ...keyed(n, {}) })],
])('time is linear in the size of a file with %s', { tags: ['slow'] }, async (_, extension, write) => {
  async function cpuMs(size) {
    const path = fileOf(`a.${extension}`, write(size));
    const before = process.cpuUsage();
    await all(readDisclosures([{ path, bytes: 0 }], {}));
    await readPrices({ prices: [path] }).catch((error) => expect(error).toBeInstanceOf(InputError));
    return process.cpuUsage(before).user / 1000;
  }
  // Eight times the input would take 64 times as long if time were quadratic.
  const small = await cpuMs(1000);
  expect(await cpuMs(8000)).toBeLessThan(24 * small + 500);
});
