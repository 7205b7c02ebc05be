import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { closingTime, nextTradingDay } from '../../core/market/calendar.ts';
import { TARGETS } from '../../core/market/target.ts';
import { readPrices } from '../../workers/price-files/read-prices.ts';
import { jsonLines, tribunal } from '../support/cli.ts';

const data = (...parts) => join(process.env.REFERENCE_DATA, ...parts);

function csv(name) {
  const [header, ...rows] = readFileSync(data(name), 'utf8')
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','));
  return rows.map((row) => Object.fromEntries(header.map((column, at) => [column, row[at]])));
}

test('the calendar has every trading day and closing time from 2000 to 2027', () => {
  const days = [];
  for (let date = nextTradingDay('1999-12-31'); date < '2028'; date = nextTradingDay(date)) {
    days.push({ date, close_et: closingTime(date).slice(0, 5) });
  }
  expect(days).toEqual(csv('nyse-trading-days.csv'));
});

test('inspect gives every filing its ticker, time, dates and returns', async () => {
  const args = ['inspect', data('sec-edgar-filings'), '--prices', data('prices.csv'), '--json'];
  const { code, stdout } = await tribunal(args);
  const found = new Map(jsonLines(stdout).map((line) => [line.id, line]));
  const expected = csv('expected-returns.csv');
  expect([code, found.size, expected.length]).toEqual([0, 807, 807]);
  for (const row of expected) {
    const line = found.get(row.id);
    expect(line, row.id).toMatchObject({ ticker: row.ticker, released_at: row.released_at });
    for (const target of TARGETS) {
      const value = row[`${target}_return`];
      expect(line.returns[target], `${row.id} ${target}`).toMatchObject({
        date: row[`${target}_date`],
        return: value === '' ? null : expect.closeTo(Number(value), 6),
      });
    }
  }
});

// The two dates find the rows in the file's own text; the numbers are the positions of its columns.
test.each([
  ['alphavantage_daily_adjusted_AAPL.csv', 'AAPL', '2023-02-10', ['2023-02-09', '2023-02-10'], [5, 1, 4]],
  ['nasdaq_com_AAPL.csv', 'AAPL', '2020-05-06', ['05/05/2020', '05/06/2020'], [1, 3, 1]],
  ['stooq_aapl_us_d.csv', 'AAPL', '2020-08-31', ['2020-08-28', '2020-08-31'], [4, 1, 4]],
  ['tiingo_GOOGL.csv', 'GOOGL', '2018-01-16', ['2018-01-12', '2018-01-16'], [6, 4, 1]],
  ['yahoo_download_AAPL.csv', 'AAPL', '2014-05-08', ['2014-05-07', '2014-05-08'], [5, 1, 4]],
  ['yahoo_resaved_two_digit_years_GSPC.csv', '^GSPC', '2000-01-03', ['12/31/99,', '1/3/00,'], [5, 1, 4]],
  ['yfinance_history_tz_GEV.csv', 'GEV', '2024-12-20', ['2024-12-19', '2024-12-20'], [4, 1, 4]],
  ['yfinance_multiheader_SPY.csv', 'SPY', '2017-01-04', ['2017-01-03', '2017-01-04'], [1, 4, 1]],
  ['yfinance_unnamed_date_AMZN.csv', 'AMZN', '2022-06-06', ['2022-06-03', '2022-06-06'], [4, 1, 4]],
])('%s', async (file, ticker, date, starts, [adjusted, open, close]) => {
  const lines = readFileSync(data('price-formats', file), 'utf8').split('\n');
  const [before, day] = starts.map((start) =>
    lines
      .find((line) => line.startsWith(start))
      .split(',')
      .map((cell) => Number(cell.replace('$', ''))),
  );
  await expectReturns(file, ticker, date, day[adjusted] / before[adjusted], day[close] / day[open]);
});

test('tiingo_GOOGL.json', async () => {
  const [before, day] = JSON.parse(readFileSync(data('price-formats', 'tiingo_GOOGL.json'), 'utf8'));
  const ratios = [day.adjClose / before.adjClose, day.close / day.open];
  await expectReturns('tiingo_GOOGL.json', 'GOOGL', '2015-01-05', ...ratios);
});

async function expectReturns(file, ticker, date, closeToClose, openToClose) {
  const book = await readPrices({ prices: [data('price-formats', file)] });
  const release = { releasedAt: Date.parse(`${date}T12:00Z`), form: null, flags: [], ownReturn: null };
  expect(book.problems).toEqual([]);
  expect(book.outcomesOf({ ticker, permno: null, ...release })).toMatchObject({
    reaction: { date, value: expect.closeTo(closeToClose - 1, 10) },
    tradable: { date, value: expect.closeTo(openToClose - 1, 10) },
  });
}
