import { z } from 'zod';
import { argument, setting, Text } from '../../core/setting.ts';

export const InputSettings = z.object({
  ticker: argument('ticker', 'ticker for files and rows that name none', Text),
  releasedAt: argument('time', 'release time for files and rows that give none', Text),
  form: argument('form', 'form for files and rows that give none, such as earnings-call', Text),
  manifest: argument(
    'file',
    "table of each file's ticker and released_at (default: manifest.csv in the input)",
    Text,
  ),
  tickerMap: setting('file', 'table of cik and ticker, with optional from and to dates', Text),
  column: argument(
    'name=header',
    'what your tables call a column, as in text=body; repeat for each',
    z.array(z.string()).optional(),
    { unsplit: true },
  ),
  dateOrder: setting(
    'order',
    'how to read 03/04/2024 where nothing in the file settles it',
    z.enum(['mdy', 'dmy', 'ymd']).optional(),
  ),
  decimal: setting(
    'mark',
    'how to read 1,234 where nothing in the file settles it',
    z.enum(['point', 'comma']).optional(),
  ),
  timeZone: setting('zone', 'zone of times that name none (default: America/New_York)', Text),
  encoding: setting('name', 'encoding of text files, such as windows-1252 (default: utf-8)', Text),
});
export type InputSettings = z.infer<typeof InputSettings>;

/** `timeOptional`: only the text is needed. A disclosure without a time then has a `releasedAt` of 0. */
export type ReadSettings = InputSettings & { timeOptional?: boolean };
