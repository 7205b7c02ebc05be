import type { Problem } from '../../core/disclosure/disclosure.ts';
import { closingTime, isInCalendar } from '../../core/market/calendar.ts';
import { type Bar, basisOf, isUnexplained, longerPeriodOf } from '../../core/market/daily-returns.ts';
import { tickerKey } from '../../core/market/ticker.ts';
import { attempt, readTable } from '../tables/read-table.ts';
import { identifierIn, tickerIn } from '../tables/security-cells.ts';
import type { TableRow } from '../tables/table-row.ts';
import { BarList } from './bar-list.ts';
import { dateInFileName, isSymbol, tickerInFileName } from './file-name.ts';
import type { SecurityKey } from './history.ts';
import { History } from './history.ts';
import type { PriceColumn } from './price-columns.ts';
import { barIn, hasDates, priceTable } from './price-columns.ts';
import type { PriceFileSettings } from './price-settings.ts';
import type { Securities } from './securities.ts';

const WHOSE_PRICES =
  'is no column, and the name of the file holds none; call it like AAPL.csv, or pass --ticker or --price-column ticker=HEADER';

const IN_PERCENT =
  'is below -1, so the column is not in fractions and none of this file is used; write a fall of 2% as -0.02 or -2%, or ignore the column with --price-column return=';

const WHICH_DAYS =
  'it has no column "date", and more than one day\'s prices; say which it is with --price-column date=HEADER';

export interface PriceFile {
  /** Rows that held a price or a return. */
  usableRows: number;
  rowsOnClosedDays: number;
  datedByName: boolean;
}

export async function readPriceFile(
  path: string,
  settings: PriceFileSettings,
  securities: Securities,
  report: (problem: Problem) => void,
): Promise<PriceFile> {
  const file = emptyFile();
  const lists = new Map<SecurityKey, BarList>();
  const fileTicker = tickerInFileName(path) ?? settings.ticker ?? null;
  const fileDate = dateInFileName(path);
  const keys = new Map<string, string>();
  let inPercent = false;
  let factorHeader = '';

  function tickerKeyIn(row: TableRow<PriceColumn>): string | null {
    const sheetTicker = row.sheet && isSymbol(row.sheet) ? row.sheet : null;
    const ticker =
      row.has('ticker') || row.has('permno') ? tickerIn(row, 'ticker') : (sheetTicker ?? fileTicker);
    if (ticker !== null && !keys.has(ticker)) keys.set(ticker, tickerKey(ticker));
    return ticker && (keys.get(ticker) ?? null);
  }

  function add(row: TableRow<PriceColumn>): void {
    const [ticker, permno] = [tickerKeyIn(row), identifierIn(row, 'permno')];
    const key = permno ?? ticker;
    if (key === null)
      throw row.error('ticker', row.has('ticker') || row.has('permno') ? 'is empty' : WHOSE_PRICES);
    const byName = fileDate !== null && !hasDates(row);
    const bar = byName ? barIn(row, fileDate) : barIn(row);
    file.datedByName ||= byName;
    if (bar.unclearFactor) factorHeader = row.header('unclear_factor');
    inPercent = (bar.totalReturn ?? 0) < -1;
    if (inPercent) throw row.error('return', IN_PERCENT);
    if (bar.close !== null || bar.adjustedClose !== null || bar.totalReturn !== null) file.usableRows++;
    if (!isInCalendar(bar.date)) return;
    if (closingTime(bar.date) === null) file.rowsOnClosedDays++;
    else if (permno !== null) {
      const shareClass = row.text('share_class');
      securities.noteListing(permno, ticker, bar.date);
      if (ticker && shareClass)
        securities.noteListing(permno, tickerKey(`${ticker}-${shareClass}`), bar.date);
    }
    if (!lists.has(key)) lists.set(key, new BarList());
    lists.get(key)?.add(bar, row.line);
  }

  for await (const row of readTable(path, priceTable(settings, fileDate !== null))) {
    const problem = 'problem' in row ? row : attempt(row, () => add(row));
    if (problem) report(problem);
    // Dropping only such rows would drop the falls and keep the rises.
    if (inPercent) return emptyFile();
  }
  if (file.datedByName && [...lists.values()].some((list) => list.sorted().conflicts.length > 0)) {
    report({ origin: path, problem: WHICH_DAYS });
    return emptyFile();
  }
  let [daily, notDaily] = [0, 0];
  for (const [key, list] of lists) {
    lists.delete(key);
    const bars = dailyBars(path, key, list, report);
    if (!bars) notDaily++;
    if (!bars?.length) continue;
    const unexplained =
      factorHeader &&
      basisOf(bars) === 'close' &&
      bars.slice(1).find((bar, at) => isUnexplained(bars[at], bar));
    if (unexplained) report({ origin: path, problem: whichFactor(factorHeader, key, unexplained.date) });
    const history = securities.histories.get(key) ?? new History(key);
    securities.histories.set(key, history);
    history.add(path, bars);
    daily++;
  }
  return notDaily > 0 && daily === 0 ? emptyFile() : file;
}

/** Those of trading days, in order. Null if they are weekly or monthly. */
function dailyBars(
  path: string,
  key: SecurityKey,
  list: BarList,
  report: (problem: Problem) => void,
): Bar[] | null {
  const { bars, conflicts } = list.sorted();
  const period = longerPeriodOf(bars);
  if (period) {
    report({ origin: path, problem: `${key} has ${period} prices, which are not used; give daily ones` });
    return null;
  }
  for (const { date, lines } of conflicts.filter(({ date }) => closingTime(date) !== null)) {
    const problem = `${key} has other figures for ${date} on line ${lines[0]}, so neither is used`;
    report({ origin: `${path}:${lines[1]}`, problem });
  }
  return bars.filter(({ date }) => closingTime(date) !== null);
}

function whichFactor(header: string, key: SecurityKey, date: string): string {
  const flag = (name: PriceColumn): string =>
    `--price-column ${name}=${/\s/.test(header) ? `"${header}"` : header}`;
  return `${header} changes for ${key} on ${date}, and vendors mean different things by it, so such returns are held out; pass ${flag('divisor')} if closes are divided by it, ${flag('multiplier')} if they are multiplied, or ${flag('split')} if it is the day's new shares for each old one`;
}

function emptyFile(): PriceFile {
  return { usableRows: 0, rowsOnClosedDays: 0, datedByName: false };
}
