import { z } from 'zod';
import {
  DEFAULT_SETTINGS,
  MAX_COST_BPS,
  READERS,
  type ReleaseDates,
} from '../../../core/evaluation/settings.ts';
import { PAPER_AGENTS } from '../../../core/panel/panel.ts';
import { argument, Day, listOf, Switch, setting, Text } from '../../../core/setting.ts';
import { TARGET_HELP, TargetName } from '../../../workers/price-files/price-settings.ts';
import { ReportTradingSettings } from './trading.ts';

export const FORMATS = ['csv', 'jsonl', 'parquet', 'stata', 'markdown', 'latex', 'bundle'] as const;
const Format = z.preprocess(
  (name) => String(name).toLowerCase(),
  z.enum(FORMATS, `must be one or more of ${FORMATS.join(', ')}`),
);
export type Format = z.infer<typeof Format>;

const Reader = z.enum(READERS, `must be one of ${READERS.join(', ')} before the =`);
const Release = z.preprocess(
  (item) => String(item).toLowerCase().split('=').reverse(),
  z.tuple([Day, Reader.optional()], 'must have one = at most'),
);

/** A date with a name beats one without, in whichever order they come. */
const Releases = listOf(Release).transform((items) => {
  const dates: ReleaseDates = {};
  for (const [day, reader] of items) {
    if (reader) dates[reader] = day;
    else for (const agent of PAPER_AGENTS) dates[agent] ??= day;
  }
  return dates;
});

export const EvaluationSettings = z.object({
  dictionary: setting('file', 'a Loughran-McDonald word list, for that baseline', Text),
  feature: argument(
    'column',
    "one of the input's own columns or controls, for the combined aggregator to use; repeat for each",
    z.array(z.string().trim().min(1, 'must name a column')).optional(),
    { unsplit: true },
  ),
  costBps: setting(
    'number',
    `what the portfolio pays for each purchase and each sale, in basis points (default: ${DEFAULT_SETTINGS.cost_bps})`,
    z.number(`must be a number from 0 to ${MAX_COST_BPS}; 10 means 0.1%`).min(0).max(MAX_COST_BPS).optional(),
  ),
  ...ReportTradingSettings.shape,
  modelReleased: setting(
    'dates',
    "when the agents' model came out, as 2024-09-19; or each one's, as risk=2024-09-25,finbert=2020-06-15",
    Releases.optional(),
  ),
});
export type EvaluationSettings = z.infer<typeof EvaluationSettings>;

export const ControlsSettings = z.object({
  controls: argument(
    'file',
    'a table of further columns, joined by id, or by firm and the latest date before the release',
    Text,
  ),
  controlsKey: argument(
    'column',
    'its column that names the row or the firm (default: id, permno, gvkey, cik or ticker)',
    Text,
  ),
  controlsDate: argument('column', 'its column of the days on which the figures became known', Text),
});
export type ControlsSettings = z.infer<typeof ControlsSettings>;

export const SubsampleSettings = z.object({
  where: argument(
    'condition',
    'only the rows that meet it, as form=8-K, item=2.02 or "year>=2020"; repeat for each',
    z.array(z.string()).optional(),
    { unsplit: true },
  ),
  by: argument(
    'column',
    'also measure each form, item, year or value of a column; size:3 gives thirds',
    Text,
  ),
});
export type SubsampleSettings = z.infer<typeof SubsampleSettings>;

/** Which stored rows a command studies, and against which return. */
export const SelectionSettings = z.object({
  from: argument('date', 'the first release date', Day.optional()),
  to: argument('date', 'the last release date', Day.optional()),
  live: argument('', 'add the live runs of the same set-up', Switch),
  target: argument('name', TARGET_HELP, TargetName.optional()),
});

export const ExportSettings = z.object({
  format: argument('list', `any of ${FORMATS.join(', ')} (default: all)`, listOf(Format).optional()),
  out: argument('dir', 'the folder to write to (default: results/NAME/export)', Text),
});
export type ExportSettings = z.infer<typeof ExportSettings>;
