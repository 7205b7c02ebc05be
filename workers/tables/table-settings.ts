import { Info } from 'luxon';
import type { DecimalMark } from '../../core/cell-numbers.ts';
import { InputError } from '../../core/errors.ts';

export type DateOrder = 'mdy' | 'dmy' | 'ymd';

/** What a user can say about a file that the file does not say itself. */
export interface TableSettings {
  dateOrder?: DateOrder | undefined;
  decimal?: DecimalMark | undefined;
  encoding?: string | undefined;
  timeZone?: string | undefined;
}

export function checkTableSettings({ encoding, timeZone }: TableSettings): void {
  if (timeZone !== undefined && !Info.normalizeZone(timeZone).isValid) {
    throw new InputError(
      `--time-zone ${timeZone} is no time zone; give a name such as UTC or Europe/London.`,
    );
  }
  try {
    new TextDecoder(encoding);
  } catch {
    throw new InputError(`--encoding ${encoding} is no encoding; give a name such as windows-1252.`);
  }
}
