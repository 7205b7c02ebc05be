import { documentLines } from './document.ts';
import { CELL_SEPARATOR } from './line.ts';

export function coverTickersOf(document: string): string[] {
  if (!/symbol/i.test(document)) return [];
  const tickers = documentLines(document.slice(0, 500_000)).flatMap(({ text }) => {
    const [title = '', symbol = ''] = text.split(CELL_SEPARATOR);
    return /common|ordinary|american depos/i.test(title) && /^[A-Z][A-Z.-]{0,6}$/.test(symbol)
      ? [symbol]
      : [];
  });
  return [...new Set(tickers)];
}
