import { ROUNDING_ERROR } from '../aggregator/votes.ts';
import { groupBy } from '../collections.ts';
import { isInCalendar, nextTradingDay } from '../market/calendar.ts';
import type { Side } from '../trading/positions.ts';
import { average, groupingOf } from '../vectors.ts';
import { type Interval, intervalsOf, MIN_DAYS, observed, type Statistic, totalOver } from './bootstrap.ts';

const TRADING_DAYS_A_YEAR = 252;

export interface Performance {
  total_return: number;
  /** Annualised, over a risk-free rate of 0. Null on too few days, or where the daily return never varies. */
  sharpe: number | null;
  sharpe_interval: Interval | null;
  /** The deepest fall from a peak, as a share of that peak. */
  max_drawdown: number;
}

export interface Portfolio {
  positions: number;
  /** Trading days from the first row to the last. */
  days: number;
  days_traded: number;
  gross: Performance;
  net: Performance;
  /** What 1 has become at each day's close. */
  curve: { date: string; gross: number; net: number }[];
}

export interface Trade {
  date: string;
  side: Side;
  return: number;
}

/**
 * Holds each position from the open to the close. Each side has half the capital, shared equally; an empty side stays
 * in cash. The trades are in order of date.
 */
export function portfolioOf(trades: Trade[], costBps: number): Portfolio {
  const byDate = groupBy(trades, ({ date }) => date);
  const dates = withIdleDays([...byDate.keys()]);
  const sideReturn = (date: string, side: Side, sign: number, cost: number): number => {
    const returns = byDate.get(date)?.flatMap((trade) => (trade.side === side ? trade.return : [])) ?? [];
    return returns.length === 0 ? 0 : (sign * average(returns) - 2 * cost) / 2;
  };
  const daily = (cost: number): number[] =>
    dates.map((date) => sideReturn(date, 'long', 1, cost) + sideReturn(date, 'short', -1, cost));
  const [gross, net] = [daily(0), daily(costBps / 10_000)];
  const [grossCurve, netCurve] = [compounded(gross), compounded(net)];
  const held = trades.filter(({ side }) => side !== 'no_trade');
  const daysTraded = new Set(held.map(({ date }) => date)).size;
  const performance = (returns: number[], curve: number[]): Performance => ({
    total_return: (curve.at(-1) ?? 1) - 1,
    ...(daysTraded < MIN_DAYS ? { sharpe: null, sharpe_interval: null } : sharpeOf(dates, returns)),
    max_drawdown: deepestFall(curve),
  });
  return {
    positions: held.length,
    days: dates.length,
    days_traded: daysTraded,
    gross: performance(gross, grossCurve),
    net: performance(net, netCurve),
    curve: dates.map((date, at) => ({ date, gross: grossCurve[at] as number, net: netCurve[at] as number })),
  };
}

/** Leaving out the days without a position would overstate an annual Sharpe ratio. */
function withIdleDays(traded: string[]): string[] {
  return traded.flatMap((date, at) => {
    const [dates, end = date] = [[date], traded[at + 1]];
    let next = isInCalendar(date) ? nextTradingDay(date) : null;
    for (; next !== null && next < end; next = nextTradingDay(next)) dates.push(next);
    return dates;
  });
}

/** A short position can lose more than everything, and then nothing is left to compound. */
function compounded(returns: number[]): number[] {
  let value = 1;
  return returns.map((change) => {
    value *= Math.max(1 + change, 0);
    return value;
  });
}

function deepestFall(curve: number[]): number {
  let peak = 1;
  return curve.reduce((deepest, value) => {
    peak = Math.max(peak, value);
    return Math.max(deepest, 1 - value / peak);
  }, 0);
}

function sharpeOf(dates: string[], returns: number[]): Pick<Performance, 'sharpe' | 'sharpe_interval'> {
  const days = groupingOf(dates);
  const sum = totalOver(days, (day) => returns[day] as number);
  const squares = totalOver(days, (day) => (returns[day] as number) ** 2);
  const ratio: Statistic = (draws) => {
    const mean = sum(draws) / days.count;
    const variance = (squares(draws) - days.count * mean ** 2) / (days.count - 1);
    return variance > ROUNDING_ERROR ? mean * Math.sqrt(TRADING_DAYS_A_YEAR / variance) : Number.NaN;
  };
  const sharpe = observed(days.count, ratio);
  if (Number.isNaN(sharpe)) return { sharpe: null, sharpe_interval: null };
  return { sharpe, sharpe_interval: intervalsOf(days.count, [ratio])[0] ?? null };
}
