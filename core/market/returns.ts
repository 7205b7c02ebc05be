import type { Disclosure, Flag, Found } from '../disclosure/disclosure.ts';
import { closingTime, isInCalendar, nextTradingDay, OPENING_TIME, previousTradingDay } from './calendar.ts';
import type { DailyReturn } from './daily-returns.ts';
import { type DayTarget, type Outcome, type Outcomes, TARGETS, type UnlabelledReason } from './target.ts';
import { sameTicker } from './ticker.ts';
import { BEFORE_CLOSE, BEFORE_OPEN, dateInNewYork, formatNewYork, instantAt, NEW_YORK } from './time.ts';

export const EARNINGS_CALL = 'earnings-call';
/** A call is timed at its start, and nobody can trade on its transcript until it is over. */
const CALL_LENGTH_MS = 2 * 3_600_000;
/** Enough for a clock that is wrong, and too little for a UTC time that was read as New York's. */
const MOST_AHEAD_MS = 3_600_000;

/** From the outcome that tells least to the one that has a return. Any other reason tells nothing. */
const KNOWLEDGE: Outcome['reason'][] = ['missing_price', 'suspected_split', null];

/** A row's returns, and the ticker behind their benchmark returns. */
export interface Returns {
  outcomes: Outcomes;
  benchmark: string | null;
}

export type Release = Pick<Disclosure, 'releasedAt' | 'form' | 'flags'>;

/** A security's returns on a trading day, or why it has none. */
export type ReturnsOn = (date: string) => DailyReturn | UnlabelledReason;

/** When all of a disclosure could first be read. */
export function knownAt({ releasedAt, form, flags }: Release): number {
  return form === EARNINGS_CALL && !flags.includes('date_only') ? releasedAt + CALL_LENGTH_MS : releasedAt;
}

/** Each target's trading day; null outside the calendar. */
export function returnDates({ releasedAt, form, flags }: Release): Record<DayTarget, string | null> {
  const released = formatNewYork(releasedAt);
  if (!isInCalendar(released.slice(0, 10))) return { reaction: null, following: null, tradable: null };
  const following = nextTradingDay(released.slice(0, 10));
  if (flags.includes('date_only')) return { reaction: following, following, tradable: following };
  const known = form === EARNINGS_CALL ? formatNewYork(knownAt({ releasedAt, form, flags })) : released;
  return {
    reaction: firstDayAfter(released, (close) => close),
    following,
    tradable: firstDayAfter(known, () => OPENING_TIME),
  };
}

/** The `reaction` day. A row's outcomes have it at hand, unless the row brought its own return and date. */
export function dayZeroOf(row: Release & { ownReturn?: unknown }, outcomes: Outcomes): string | null {
  return row.ownReturn ? returnDates(row).reaction : outcomes.reaction.date;
}

/** The first trading day whose bell rings after a New York time. A release on the bell has missed it. */
function firstDayAfter(released: string, bell: (close: string) => string): string | null {
  const date = released.slice(0, 10);
  const close = closingTime(date);
  return close !== null && released.slice(11, 19) < bell(close) ? date : nextTradingDay(date);
}

/** A return that the disclosure brought stands for every target: its window is the user's, and unknown. */
export function outcomesOf(
  release: Release & Pick<Disclosure, 'ownReturn'>,
  security: ReturnsOn,
  benchmark: ReturnsOn = () => 'no_prices',
): Outcomes {
  const dates = returnDates(release);
  const outcome = (target: DayTarget): Outcome => {
    if (release.ownReturn) {
      const { date, value } = release.ownReturn;
      return { date, value, benchmark: null, reason: value === null ? 'missing_price' : null };
    }
    const date = dates[target];
    if (date === null) return { date, value: null, benchmark: null, reason: 'outside_calendar' };
    const own = returnIn(target, security(date));
    const market = returnIn(target, benchmark(date));
    return {
      date,
      value: typeof own === 'number' ? own : null,
      benchmark: typeof market === 'number' ? market : null,
      reason: typeof own === 'number' ? null : own,
    };
  };
  return { reaction: outcome('reaction'), following: outcome('following'), tradable: outcome('tradable') };
}

function returnIn(target: DayTarget, day: DailyReturn | UnlabelledReason): number | UnlabelledReason {
  if (typeof day === 'string') return day;
  if (target === 'tradable') return day.openToClose ?? 'missing_price';
  return day.closeToClose ?? (day.suspectedSplit ? 'suspected_split' : 'missing_price');
}

/** For a row that has no stored returns, unless it brought its own. */
export function outcomesWithoutPrices(
  row: Release & Pick<Disclosure, 'ownReturn' | 'ticker' | 'permno'>,
): Outcomes {
  return outcomesOf(row, () => (row.ticker === null && row.permno === null ? 'no_ticker' : 'no_prices'));
}

/** The first's returns, with its gaps filled from the second's. Returns of two benchmarks are never mixed. */
export function filledIn(first: Returns, second: Returns): Returns {
  const benchmark = first.benchmark ?? second.benchmark;
  const sources = [first, second].filter((each) => sameTicker(each.benchmark ?? '', benchmark ?? ''));
  const outcomes = { ...first.outcomes };
  for (const target of TARGETS) {
    const [kept, offered] = [first.outcomes[target], second.outcomes[target]];
    const own = KNOWLEDGE.indexOf(offered.reason) > KNOWLEDGE.indexOf(kept.reason) ? offered : kept;
    const market = sources
      .map((each) => each.outcomes[target])
      .find((each) => each.date === own.date && each.benchmark !== null);
    outcomes[target] = { ...own, benchmark: market?.benchmark ?? null };
  }
  return { outcomes, benchmark };
}

/** When a target's return begins; for `tradable`, the first time that one can trade. Null outside the calendar. */
export function returnStart(release: Release, target: DayTarget): number | null {
  const date = returnDates(release)[target];
  if (date === null) return null;
  if (target === 'tradable') return instantAt(date, OPENING_TIME, NEW_YORK);
  const before = previousTradingDay(date);
  return before === null ? null : instantAt(before, closingTime(before) as string, NEW_YORK);
}

/** Its flags, with `late` if a live run found it only after its first tradable time. `foundAt` is null otherwise. */
export function flagsWhenFound(release: Release, foundAt: number | null): Flag[] {
  const late = foundAt !== null && foundAt >= (returnStart(release, 'tradable') ?? 0);
  return [...new Set<Flag>(late ? [...release.flags, 'late'] : release.flags)];
}

/** For live work. A time that is still to come would be judged on a later day's return, and pass for a forecast. */
export function unlessInFuture(row: Found, now: number): Found {
  if ('problem' in row) return row;
  const { releasedAt, flags } = row.disclosure;
  const bySession = [BEFORE_OPEN, BEFORE_CLOSE].includes(formatNewYork(releasedAt).slice(11, 19));
  const [dateOnly, latest] = [bySession || flags.includes('date_only'), now + MOST_AHEAD_MS];
  if (dateOnly ? dateInNewYork(releasedAt) <= dateInNewYork(latest) : releasedAt <= latest) return row;
  const when = dateOnly ? dateInNewYork(releasedAt) : formatNewYork(releasedAt);
  const fix = flags.includes('zone_assumed') ? 'give its time zone' : 'correct it';
  return {
    origin: row.origin,
    problem: `its release time, ${when}, is in the future; ${fix}, or send it again once it is out`,
  };
}
