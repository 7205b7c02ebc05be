import { compact, entriesOf } from '../collections.ts';
import { MIN_DAYS } from '../evaluation/bootstrap.ts';
import type { Evaluation } from '../evaluation/evaluation.ts';
import type { Performance } from '../evaluation/portfolio.ts';
import { rulesOf } from '../evaluation/settings.ts';
import { BEFORE_OPEN } from '../market/time.ts';
import { NO_TRADE_REASONS, type NotTraded } from '../trading/positions.ts';
import type { TradingRules } from '../trading/rules.ts';
import { sumOf } from '../vectors.ts';
import { count, counted, range, ratio, signedPercent } from './numbers.ts';
import type { Table } from './tables.ts';

function rulesStatement({ schedule, dead_band, trades_without_view }: TradingRules): string {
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
  const total = sumOf(held.map(([, n]) => n));
  const parts = held.map(([reason, n]) => `${count(n)} ${NO_TRADE_REASONS[reason]}`);
  return `${counted(total, noun)} ${total === 1 ? 'was' : 'were'} not traded: ${parts.join('; ')}.`;
}

function beforeOpenStatement(rows: number): string {
  return `A release that is known only as "before the open" (bmo) counts as ${BEFORE_OPEN}, which is after the cut-off. That left out ${counted(rows, 'test row')}. Give their exact times, or give --poll 1 to assume that every release before the open came in time.`;
}

export function portfolioBlock({ portfolio, settings, reasons }: Evaluation): Table | string {
  if (!portfolio) return `There is no portfolio, which takes the tradable return. ${reasons.no_portfolio}`;
  const { n, positions, days, days_traded, not_traded, untimed, gross, net } = portfolio;
  const row = (name: string, cell: (side: Performance) => string): string[] => [name, cell(gross), cell(net)];
  return {
    title: `A long-short portfolio on ${counted(n, 'test row')} of the tradable return`,
    head: ['Figure', 'Before costs', 'After costs'],
    rows: [
      row('Total return', (side) => signedPercent(side.total_return)),
      row('Sharpe ratio, a year', (side) => ratio(side.sharpe)),
      row('Its 95% interval', (side) => range(side.sharpe_interval, ratio)),
      row('Deepest drawdown', (side) => signedPercent(-side.max_drawdown)),
    ],
    notes: compact([
      `${counted(positions, 'position')} on ${count(days_traded)} of ${counted(days, 'trading day')}, each from the open to the close. Each side has half the capital; an empty side stays in cash. Every purchase and sale costs ${counted(settings.cost_bps, 'basis point')} (--cost-bps); borrowing is free, and rows without prices are not traded.`,
      `${rulesStatement(rulesOf(settings))} ${notTradedStatement(not_traded, 'test row')}`,
      portfolio.before_open && beforeOpenStatement(portfolio.before_open),
      settings.schedule &&
        untimed > 0 &&
        `Taken to be in time, for want of a released_at with a time zone: ${counted(untimed, 'row')}.`,
      net.sharpe === null &&
        `A Sharpe ratio needs returns that vary over at least ${MIN_DAYS} days with a position.`,
    ]),
  };
}
