// Times loading a long price file. Usage: node test/bench/prices.js [ROWS], after `npm run build`.
import { appendFileSync, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { nextTradingDay } from '../../dist/core/market/calendar.js';
import { readPrices } from '../../dist/workers/prices/read-prices.js';

const DAYS = 4000;
const tickers = Math.ceil(Number(process.argv[2] ?? 2_000_000) / DAYS);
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
    const rows = Array.from({ length: tickers }, (_, firm) =>
      row(firm, date, closeOf(firm, day), closeOf(firm, day - 1)),
    );
    appendFileSync(path, `${rows.join('\n')}\n`);
  }
}

function checkReturn(book) {
  const release = { releasedAt: Date.parse('2009-01-05T12:00Z'), form: null, flags: [], ownReturn: null };
  const { value } = book.outcomesOf({ ticker: 'T0', permno: null, ...release }).reaction;
  if (book.problems.length > 0 || Math.abs(value - (closeOf(0, 1) / closeOf(0, 0) - 1)) > 1e-5) {
    throw new Error(`The prices were misread: ${JSON.stringify(book.problems[0] ?? value)}`);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'tribunal-bench-'));
try {
  for (const [layout, form] of Object.entries(LAYOUTS)) {
    const path = join(folder, 'prices.csv');
    writePrices(path, form);
    const [start, cpuBefore] = [performance.now(), process.cpuUsage()];
    checkReturn(await readPrices({ prices: [path] }));
    const { user, system } = process.cpuUsage(cpuBefore);
    console.log(
      JSON.stringify({
        layout,
        rows: tickers * DAYS,
        file_mb: Math.round(statSync(path).size / 1e6),
        seconds: Number(((performance.now() - start) / 1e3).toFixed(1)),
        cpu_seconds: Number(((user + system) / 1e6).toFixed(1)),
        peak_mb_so_far: Math.round(process.resourceUsage().maxRSS / 1024),
      }),
    );
    rmSync(path);
  }
} finally {
  rmSync(folder, { recursive: true });
}
