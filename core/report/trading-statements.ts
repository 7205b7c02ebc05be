import { entriesOf } from '../collections.ts';
import { BEFORE_OPEN } from '../market/time.ts';
import { NO_TRADE_REASONS, type NotTraded } from '../trading/positions.ts';
import type { TradingRules } from '../trading/rules.ts';
import { count, counted } from './numbers.ts';

export function rulesStatement({ schedule, dead_band, trades_without_view }: TradingRules): string {
  if (trades_without_view)
    return 'It assumes no schedule: every row is traded at its first open, however near to it and however neutral. Give --pre-open-at or --poll to trade as a desk would.';
  const band = dead_band > 0 ? `a dead band of ${dead_band}` : 'no dead band';
  const desk =
    'poll_seconds' in schedule
      ? `polls every ${counted(schedule.poll_seconds, 'second')}`
      : `last looks for filings ${schedule.pre_open_at ? `at ${schedule.pre_open_at} in New York` : 'at night'}`;
  return `It assumes a desk that ${desk} (--pre-open-at, --poll), and ${band} (--dead-band).`;
}

export function notTradedStatement(counts: NotTraded, noun: string): string {
  const held = entriesOf(counts).filter(([, n]) => n > 0);
  if (held.length === 0) return `No ${noun} was held back from trading.`;
  const total = held.reduce((sum, [, n]) => sum + n, 0);
  const parts = held.map(([reason, n]) => `${count(n)} ${NO_TRADE_REASONS[reason]}`);
  return `${counted(total, noun)} ${total === 1 ? 'was' : 'were'} not traded: ${parts.join('; ')}.`;
}

export function beforeOpenStatement(rows: number): string {
  return `A release that is known only as "before the open" (bmo) counts as ${BEFORE_OPEN}, which is after the cut-off. That left out ${counted(rows, 'test row')}. Give their exact times, or give --poll 1 to assume that every release before the open came in time.`;
}
