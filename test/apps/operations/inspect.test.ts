import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readableForm } from '../../../apps/cli/print/inspection.ts';
import { inspect } from '../../../apps/operations/inspect/inspect.ts';
import { jsonLines, tribunal } from '../../support/cli.ts';
import { fileOf, filingText, folderOf } from '../../support/input-files.ts';
import { startModelServer } from '../../support/model-server.ts';

const PRICES = ['ticker,date,open,close', 'ZZQ,2024-05-02,99,100', 'ZZQ,2024-05-03,104,110'];
const LONG_TEXT = Array.from({ length: 400 }, (_, at) => `Plant ${at} made more units this year.`).join(
  '\n\n',
);
const LONG = JSON.stringify({ id: 'long', ticker: 'ZZQ', released_at: '2024-05-02 16:05', text: LONG_TEXT });

async function inspected(inputs, flags = {}) {
  const [rows, said] = [[], []];
  for await (const row of inspect(inputs, flags, (line) => said.push(line))) rows.push(row);
  return { rows, said };
}

test('--json prints a line for each disclosure and nothing else', async () => {
  const folder = folderOf({
    'a.txt': filingText({ cover: [['Common Stock', 'ZZQ']] }),
    'prices.csv': PRICES,
  });
  const { code, stdout } = await tribunal([
    'inspect',
    folder,
    '--prices',
    join(folder, 'prices.csv'),
    '--json',
  ]);
  expect(code).toBe(0);
  expect(jsonLines(stdout)).toMatchObject([
    {
      id: '0099900001-24-000001',
      ticker: 'ZZQ',
      released_at: '2024-05-02T16:20:00-04:00',
      form: '8-K',
      text: 'Item 8.01 Other Events.\nThe plant has reopened.',
      returns: { reaction: { date: '2024-05-03', return: expect.closeTo(0.1) } },
    },
  ]);
});

test('the closing lines account for every row', async () => {
  const rows = ['a,ZZQ,x', 'a,ZZQ,x', 'a,ZZQ,y', 'b,,x', 'c,GONE,x', 'd,ZZQ,'];
  const input = fileOf('a.csv', ['date,id,ticker,text', ...rows.map((row) => `2024-05-02 16:05,${row}`)]);
  const { said } = await inspected([input], { prices: [fileOf('prices.csv', PRICES)] });
  expect(said.slice(0, -1)).toEqual([
    `${input}:4: the id a was used before, with another text, time or ticker`,
    `${input}:7: text is empty`,
    'Read 5 disclosures; 1 more could not be read (see above).',
    "  Rows that have a time without a zone, which was read as New York's: 5",
    '  Rows that repeat an earlier row: 1',
    '  Rows that have the id of an earlier row, with another text, time or ticker: 1',
    '  Rows that have no ticker: 1',
    '  Rows that have no return (no prices for the ticker): 1',
    'The prices hold no GONE.',
  ]);
});

test('it fails when nothing can be read, or no disclosure has the id', async () => {
  await expect(inspected([fileOf('a.csv', '')])).rejects.toThrow('No disclosure could be read');
  const inputs = [fileOf('a.jsonl', LONG), fileOf('b.txt', filingText({}))];
  expect((await inspected(inputs, { id: ['long'] })).rows).toMatchObject([{ id: 'long' }]);
  await expect(inspected(inputs, { id: ['short'] })).rejects.toThrow('No disclosure has the id short');
});

test('people see the facts and the opening of a text, or all of it', async () => {
  const [row] = (await inspected([fileOf('a.jsonl', LONG)], { prices: [fileOf('prices.csv', PRICES)] })).rows;
  expect(readableForm(row, false)).toMatch(/reaction +2024-05-03 +\+10.00%.*Plant 0 .*--full shows them/s);
  expect(readableForm(row, false)).not.toContain('Plant 399');
  expect(readableForm(row, true)).toContain('Plant 399');
});

test("--as-agents cuts to what the server's context leaves, where --max-input-tokens needs no server", async () => {
  const server = await startModelServer();
  onTestFinished(() => server.close());
  const cutBy = async (...flags) => {
    const { stdout, stderr } = await tribunal(['inspect', fileOf('a.jsonl', LONG), '--json', ...flags]);
    expect(stderr).toContain('Read 1 disclosure.');
    return jsonLines(stdout)[0].cut;
  };
  const small = await cutBy('--max-input-tokens', '100', '--profile', 'paper');
  expect(small.tokens_after).toBeLessThanOrEqual(100);
  expect([small.text.slice(0, 7), small.removed.join().includes('Plant 399')]).toEqual(['Plant 0', true]);
  const served = await cutBy('--as-agents', '--llm-url', server.url, '--llm-context', '2048');
  expect(served.tokens_after).toBeGreaterThan(1000);
  expect(served.tokens_after).toBeLessThan(2048 - 200);
});
