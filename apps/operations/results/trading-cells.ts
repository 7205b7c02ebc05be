import type { Flag } from '../../../core/disclosure/disclosure.ts';
import type { JudgedRow } from '../../../core/evaluation/scored-row.ts';
import type { Settings } from '../../../core/evaluation/settings.ts';
import { MAX_DEAD_BAND } from '../../../core/trading/rules.ts';
import type { TableRow } from '../../../workers/tables/table-row.ts';

/** The columns of a judgments file that decide whether a row is traded. */
export const TRADING_CELLS = ['released_at', 'form', 'flags', 'dead_band', 'pre_open_at', 'poll_seconds'];

const WITH_ZONE = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/;
/** A spreadsheet rewrites 08:45 as 8:45:00 AM. */
const BEFORE_NOON = /^0?(\d:[0-5]\d)(?::00)?(?: ?AM)?$/i;

/** A time in any other form than ours counts as unknown, and the report says how many are. */
export function releaseIn(row: TableRow<string>): Pick<JudgedRow, 'releasedAt' | 'form' | 'flags'> {
  const [time = '', form = '', flags = ''] = ['released_at', 'form', 'flags'].map((name) =>
    String(row.cell(name) ?? '').trim(),
  );
  const releasedAt = (WITH_ZONE.test(time) && Date.parse(time)) || undefined;
  return { releasedAt, form, flags: flags.split(' ').filter(Boolean) as Flag[] };
}

/** Adds a row's trading rules to the file's. A row without a dead band has none. */
export function noteRules(row: TableRow<string>, settings: Partial<Settings>): void {
  const band = row.number('dead_band');
  if (band === null) return;
  if (band < 0 || band > MAX_DEAD_BAND) throw row.error('dead_band', `is not between 0 and ${MAX_DEAD_BAND}`);
  const poll = row.number('poll_seconds');
  if (poll !== null && poll < 0) throw row.error('poll_seconds', 'is below 0');
  const schedule = poll === null ? { pre_open_at: roundTimeIn(row) } : { poll_seconds: poll };
  const earlier = JSON.stringify([settings.dead_band ?? band, settings.schedule ?? schedule]);
  if (earlier !== JSON.stringify([band, schedule]))
    throw row.error(
      'dead_band',
      "or the schedule beside it differs from an earlier row's; a file has one value",
    );
  Object.assign(settings, { dead_band: band, schedule });
}

function roundTimeIn(row: TableRow<string>): string | null {
  const text = row.text('pre_open_at');
  if (text === null) return null;
  const time = BEFORE_NOON.exec(text)?.[1];
  if (!time || time >= '9:30') throw row.error('pre_open_at', 'is not a time before the open, like 08:45');
  return `0${time}`;
}
