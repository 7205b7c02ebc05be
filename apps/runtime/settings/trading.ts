import { z } from 'zod';
import { Amount, listOf, setting, USAGE, type Usage } from '../../../core/setting.ts';
import { DEFAULT_PRE_OPEN_AT, DEFAULT_RULES, MAX_DEAD_BAND } from '../../../core/trading/rules.ts';

export const Time = z
  .string()
  .overwrite((time) => time.padStart(5, '0'))
  .regex(/^([01]\d|2[0-3]):[0-5]\d$/, 'must be a time, written like 08:45')
  .refine(
    (time) => !time.startsWith('02'),
    'must be another time, as New York skips the hour from 02:00 once a year',
  );
const TimeBeforeOpen = Time.refine((time) => time < '09:30', 'must be before the open, at 09:30 in New York');

/** The desk's schedule and dead band. The scheduler works by them, and a backtest assumes them. */
export const TradingSettings = z.object({
  preOpenAt: setting(
    'times',
    "when the desk asks for each firm's filings on trading days, as in 07:30,09:00",
    listOf(TimeBeforeOpen).default([DEFAULT_PRE_OPEN_AT]),
  ),
  poll: setting('seconds', "how often the desk reads EDGAR's latest filings, all day", Amount.optional()),
  deadBand: setting(
    'number',
    'take no position where the probability is this near its threshold',
    z
      .number(`must be a number from 0 to ${MAX_DEAD_BAND}; 0.02 means two points of probability`)
      .min(0)
      .max(MAX_DEAD_BAND)
      .default(DEFAULT_RULES.dead_band),
  ),
});
export type TradingSettings = z.infer<typeof TradingSettings>;

/** The same for a backtest, where a setting that is not given is the run's own. */
function assumed(variable?: null): {
  [Key in keyof TradingSettings]-?: z.ZodType<TradingSettings[Key] | undefined>;
} {
  const { preOpenAt, poll, deadBand } = TradingSettings.shape;
  const like = <Schema extends z.ZodType>(own: z.ZodType, schema: Schema, usual?: unknown): Schema => {
    const { value, help } = USAGE.get(own) as Usage;
    return setting(value, usual === undefined ? help : `${help} (default: ${usual})`, schema, { variable });
  };
  return {
    preOpenAt: like(preOpenAt, preOpenAt.unwrap().optional(), DEFAULT_PRE_OPEN_AT),
    poll: like(poll, poll),
    deadBand: like(deadBand, deadBand.unwrap().optional(), DEFAULT_RULES.dead_band),
  };
}

/** A new run takes the desk's variables. One that exists is changed only by flags. */
export const RunTradingSettings = z.object(assumed());
/** A report takes only flags, so that a variable that is meant for the scheduler moves no finished run's numbers. */
export const ReportTradingSettings = z.object(assumed(null));
