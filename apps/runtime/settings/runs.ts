import { z } from 'zod';
import { Amount, argument, Count, Day, Switch, setting } from '../../../core/setting.ts';
import { TARGET_HELP, TargetName } from '../../../workers/price-files/price-settings.ts';

export const NameSettings = z.object({
  name: argument(
    'name',
    'what `status` and `report` call it',
    z
      .string()
      .regex(/^[A-Za-z0-9][\w.-]{0,63}$/, 'must be up to 64 letters, digits, dots, dashes and underscores')
      .optional(),
  ),
});

export const WaitSettings = z.object({
  wait: argument('', 'follow it to the end, and write the results', Switch),
});

export const PeriodSettings = z.object({
  from: argument('date', 'the first filing date', Day.optional()),
  to: argument('date', 'the last filing date (default: today)', Day.optional()),
});
export type PeriodSettings = z.infer<typeof PeriodSettings>;

export const PilotSettings = z.object({
  sample: argument('n', 'a pilot on this many, drawn across the period', Count.optional()),
  seed: argument('n', "the sample's seed", Count.default(1)),
});

export const OutSettings = z.object({
  out: setting('dir', 'the folder for the result files', z.string().optional()),
});

export const TargetSettings = z.object({
  target: setting('name', TARGET_HELP, TargetName.optional()),
});

export const ReplySettings = z.object({
  rationales: setting(
    'which',
    '`none` stops each reply after its label: faster, with the same predictions',
    z.enum(['all', 'none']).default('all'),
  ),
});

/** What a run asks for, beside its rows and its set-up. */
export type RequestSettings = PeriodSettings &
  z.input<typeof NameSettings> &
  z.input<typeof PilotSettings> &
  z.input<typeof TargetSettings> &
  z.input<typeof ReplySettings>;

export const FollowSettings = z.object({
  workers: setting('', 'leave the work to other processes on the same record', z.boolean().default(true)),
  blockedAfter: setting('seconds', 'give up when nothing has moved for this long', Count.optional()),
});
export type FollowSettings = z.infer<typeof FollowSettings>;

/** What an estimate needs to give a time. */
export const RateSettings = z.object({
  callsPerSecond: setting('n', 'how many calls your models manage together', Amount.optional()),
});
export type RateSettings = z.infer<typeof RateSettings>;
