// `inspect` on large invented inputs: prices, tables of disclosures, and one very large submission.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { nextTradingDay } from '../../core/market/calendar.ts';
import { jsonLines, scratchFolder } from '../support/cli.ts';
import { report, timed } from './measure.ts';

const [DAYS, TICKERS] = [4000, 500];
const closeOf = (firm, day) => 20 + (firm % 300) + 5 * Math.sin(firm + day / 7);

const LAYOUTS = {
  'long CSV': {
    header: 'ticker,date,open,close,adj_close',
    row: (firm, date, close) =>
      `T${firm},${date},${close.toFixed(2)},${close.toFixed(6)},${close.toFixed(6)}`,
  },
  CRSP: {
    header: 'PERMNO,date,TICKER,PRC,OPENPRC,RET',
    row: (firm, date, close, before) =>
      [
        10000 + firm,
        date.replaceAll('-', ''),
        `T${firm}`,
        close.toFixed(4),
        before.toFixed(2),
        (close / before - 1).toFixed(6),
      ].join(),
  },
  'semicolons, decimal commas, day first': {
    header: 'Symbol;Date;Open;Close;Adj Close',
    row: (firm, date, close) =>
      `T${firm};${date.split('-').reverse().join('/')}${`;${close.toFixed(6).replace('.', ',')}`.repeat(3)}`,
  },
};

function writePrices(path, { header, row }) {
  appendFileSync(path, `${header}\n`);
  for (let day = 0, date = '2009-01-02'; day < DAYS; day++, date = nextTradingDay(date)) {
    const rows = Array.from({ length: TICKERS }, (_, firm) =>
      row(firm, date, closeOf(firm, day), closeOf(firm, day - 1)),
    );
    appendFileSync(path, `${rows.join('\n')}\n`);
  }
}

test.each(Object.keys(LAYOUTS))('2 million price rows: %s', async (layout) => {
  const [prices, release] = ['prices.csv', 'one.jsonl'].map((name) => join(scratchFolder(), name));
  writePrices(prices, LAYOUTS[layout]);
  writeFileSync(
    release,
    JSON.stringify({ ticker: 'T0', released_at: '2009-01-05T12:00Z', text: 'Sales rose.' }),
  );
  const { stdout, seconds, megabytes } = await timed(['inspect', release, '--prices', prices, '--json']);
  expect(JSON.parse(stdout).returns.reaction.return).toBeCloseTo(closeOf(0, 1) / closeOf(0, 0) - 1, 5);
  report(`prices: ${layout}`, { rows: DAYS * TICKERS, seconds, megabytes });
});

const SENTENCE = 'Revenue rose as demand held up, and the outlook for the year is unchanged. ';

test.each([20_000, 200_000])('%i disclosures', async (count) => {
  const path = join(scratchFolder(), 'rows.jsonl');
  const lineOf = (index) => {
    const released_at = new Date(Date.UTC(2015, 0, 1) + index * 1_000_000).toISOString();
    return `${JSON.stringify({ ticker: `T${index % 500}`, released_at, text: `${index}. ${SENTENCE.repeat(12)}` })}\n`;
  };
  for (let first = 0; first < count; first += 1000)
    appendFileSync(path, Array.from({ length: 1000 }, (_, at) => lineOf(first + at)).join(''));
  const { stderr, seconds, megabytes } = await timed(['inspect', path, '--json']);
  expect(stderr).toContain(`Read ${count.toLocaleString('en-US')} disclosures.`);
  report('inspect a table', { disclosures: count, seconds, megabytes });
});

test('a submission of 100 MB, a fifth of it HTML', async () => {
  const path = join(scratchFolder(), 'filing.txt');
  const document = (type, body) => `<DOCUMENT>\n<TYPE>${type}\n<TEXT>\n${body}\n</TEXT>\n</DOCUMENT>\n`;
  const paragraphs = Array.from(
    { length: 50_000 },
    (_, at) => `<p style="${'margin:0;'.repeat(34)}">${at}. ${SENTENCE}</p>`,
  );
  const header = 'ACCESSION NUMBER: 0000000001-24-000001\nCONFORMED SUBMISSION TYPE: 8-K\n';
  writeFileSync(
    path,
    `<SEC-DOCUMENT>\n<SEC-HEADER>\n<ACCEPTANCE-DATETIME>20240502070000\n${header}</SEC-HEADER>\n` +
      document('8-K', 'Item 2.02 Results of Operations.') +
      document('EX-99.1', `<html>${paragraphs.join('\n')}</html>`) +
      document('GRAPHIC', `begin 644 chart.jpg\n${`M${'A'.repeat(60)}\n`.repeat(1_300_000)}end`) +
      '</SEC-DOCUMENT>\n',
  );
  const { stdout, seconds, megabytes } = await timed(['inspect', path, '--json']);
  expect(jsonLines(stdout)[0].text).toContain(`49999. ${SENTENCE.trim()}`);
  report('inspect a 100 MB submission', { seconds, megabytes });
});
