import { Option } from 'commander';
import { setting } from './setting.ts';

export type { InputFlags } from '../../workers/ingest/input-flags.ts';
export type { PriceFlags } from '../../workers/prices/price-flags.ts';

export function inputOptions(): Option[] {
  return [
    new Option('--ticker <ticker>', 'ticker for files and rows that name none'),
    new Option('--released-at <time>', 'release time for files and rows that give none'),
    new Option('--form <form>', 'form for files and rows that give none, such as earnings-call'),
    new Option(
      '--manifest <file>',
      "table of each file's ticker and released_at (default: manifest.csv in the input)",
    ),
    setting('--ticker-map <file>', 'table of cik and ticker, with optional from and to dates'),
    repeatable('--column <name=header>', 'what your tables call a column, as in text=body'),
    setting('--date-order <order>', 'how to read 03/04/2024 where nothing in the file settles it').choices([
      'mdy',
      'dmy',
      'ymd',
    ]),
    setting('--decimal <mark>', 'how to read 1,234 where nothing in the file settles it').choices([
      'point',
      'comma',
    ]),
    setting('--time-zone <zone>', 'zone of times that name none (default: America/New_York)'),
    setting('--encoding <name>', 'encoding of text files, such as windows-1252 (default: utf-8)'),
  ].map((option) => option.helpGroup('Input:'));
}

export function priceOptions(): Option[] {
  return [
    new Option('--prices <files...>', 'daily prices: files or folders, long or one file to a ticker'),
    setting(
      '--benchmark <ticker>',
      'ticker among the prices to measure abnormal returns against (default: SPY)',
    ),
    repeatable('--price-column <name=header>', 'what your price files call a column, as in close=Last'),
  ].map((option) => option.helpGroup('Prices:'));
}

function repeatable(flags: string, description: string): Option {
  const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];
  return new Option(flags, `${description}; repeat for each`).argParser(collect);
}
