import { keyOf } from '../../../core/header-key.ts';
import { quoted } from '../../../core/quoted.ts';
import { periodIn, TICKER_MAP_COLUMNS } from '../../disclosure-files/ticker-map.ts';
import { causeOf, readHead, readText } from '../../tables/file-content.ts';
import { readTable, readWholeTable, unusable } from '../../tables/read-table.ts';
import { asTicker, identifierIn, TICKER_HEADERS, tickerIn } from '../../tables/security-cells.ts';
import type { TableRow } from '../../tables/table-row.ts';
import type { TableSettings } from '../../tables/table-settings.ts';

/** It has a CIK, a ticker or both. Both dates are included, and null is open-ended. */
export interface NamedFirm {
  cik: number | null;
  ticker: string | null;
  from: string | null;
  to: string | null;
}

const COLUMNS = {
  cik: [...TICKER_MAP_COLUMNS.cik, 'ciks'],
  ticker: [...TICKER_HEADERS, 'tickers', 'symbols'],
  from: [...TICKER_MAP_COLUMNS.from, 'added', 'date added', 'mbrstartdt'],
  to: [...TICKER_MAP_COLUMNS.to, 'thru', 'ending', 'removed', 'date removed', 'mbrenddt'],
};
const HEADERS = new Set([...COLUMNS.cik, ...COLUMNS.ticker].map(keyOf));
const SEPARATORS = /[\s,;"'[\]]+/;

export function firmNamed(name: string): NamedFirm | null {
  const cik = /^\d{1,10}$/.test(name) ? Number(name) : null;
  const ticker = cik === null ? asTicker(name) : null;
  return cik || ticker ? { cik, ticker, from: null, to: null } : null;
}

/** One bad row refuses the file: nothing has been spent yet, and a study would lack a firm without it. */
export async function readUniverse(path: string, settings: TableSettings): Promise<NamedFirm[]> {
  const rows = readTable(path, {
    columns: COLUMNS,
    required: [['ticker', 'cik']],
    dates: ['from', 'to'],
    flags: settings,
  });
  const named = (await readBareList(path, settings)) ?? (await readWholeTable('universe', rows, firmIn));
  if (named.length === 0) throw unusable('universe', { origin: path, problem: 'it names no firm' });
  return named;
}

function firmIn(row: TableRow<keyof typeof COLUMNS>): NamedFirm {
  const [cik, ticker] = [identifierIn(row, 'cik'), tickerIn(row, 'ticker')];
  if (cik === null && ticker === null) throw row.error(row.has('ticker') ? 'ticker' : 'cik', 'is empty');
  return { cik, ticker, ...periodIn(row) };
}

/** Names with no header: one to a line, or all on one line. Null if the file is anything else. */
async function readBareList(path: string, { encoding }: TableSettings): Promise<NamedFirm[] | null> {
  let text: string;
  try {
    if (isBinary(await readHead(path))) return null;
    text = await readText(path, { encoding });
  } catch (error) {
    throw unusable('universe', { origin: path, problem: causeOf(error) });
  }
  const lines = text
    .split('\n')
    .map((line, at) => ({ number: at + 1, names: line.replace(/#.*/, '').split(SEPARATORS).filter(Boolean) }))
    .filter(({ names }) => names.length > 0);
  // TIC and CIK are tickers too, so in capitals they are a header only at the very start.
  const names = lines.flatMap((line) => line.names);
  if (names.some((name, at) => HEADERS.has(keyOf(name)) && (at === 0 || !/^(?:TIC|CIK)$/.test(name))))
    return null;
  if (lines.length > 1 && lines[0]?.names.length !== 1) return null;
  return lines.flatMap((line) =>
    line.names.map((name) => {
      const firm = lines.length === 1 || line.names.length === 1 ? firmNamed(name) : null;
      if (firm) return firm;
      const problem = `${quoted(line.names.join(' '))} is not one ticker or CIK`;
      throw unusable('universe', { origin: `${path}:${line.number}`, problem });
    }),
  );
}

/** Workbooks and Parquet files have zero bytes. So has UTF-16 text, which opens with a byte-order mark. */
function isBinary(head: Buffer): boolean {
  return head.includes(0) && (head[0] ?? 0) < 0xfe;
}
