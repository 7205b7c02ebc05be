import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import { type DailySeries, NO_DAYS, seriesOf } from '../../core/market/daily-series.ts';
import type { ReturnsOn } from '../../core/market/returns.ts';
import { tickerKey } from '../../core/market/ticker.ts';
import type { History, SecurityKey } from './history.ts';
import { Series } from './series.ts';

export type Named = Pick<Disclosure, 'ticker' | 'tickerThen' | 'permno'>;

interface Span {
  first: string;
  last: string;
}

/** Finds the series that a disclosure belongs to. */
export class Securities {
  readonly histories = new Map<SecurityKey, History>();
  readonly series = new Map<SecurityKey, Series>();
  /** Which PERMNOs have had each ticker, and when: tickers change hands. */
  private readonly holders = new Map<string, Map<number, Span>>();
  private readonly daily = new Map<string, DailySeries>();
  private hasPermnos = false;

  /** Gives their methods back to those that were serialized. */
  static revived(plain: Securities): Securities {
    for (const [key, series] of plain.series) plain.series.set(key, Object.assign(new Series([]), series));
    return Object.assign(new Securities(), plain);
  }

  noteListing(permno: number, ticker: string | null, date: string): void {
    this.hasPermnos = true;
    if (ticker === null) return;
    const spans = this.holders.get(ticker) ?? new Map<number, Span>();
    const span = spans.get(permno) ?? { first: date, last: date };
    if (date < span.first) span.first = date;
    if (date > span.last) span.last = date;
    this.holders.set(ticker, spans.set(permno, span));
  }

  has(ticker: string): boolean {
    return this.series.has(tickerKey(ticker)) || this.holders.has(tickerKey(ticker));
  }

  returnsOf(named: Named): ReturnsOn {
    const { ticker, tickerThen, permno } = named;
    return (date) => {
      const series = this.series.get(this.keyOn(named, date) ?? '');
      if (series) return series.on(date) ?? 'missing_price';
      if (permno !== null && this.hasPermnos) return 'no_prices';
      if (ticker === null) return permno === null ? 'no_ticker' : 'no_prices';
      return this.has(ticker) || this.has(tickerThen ?? ticker) ? 'missing_price' : 'no_prices';
    };
  }

  /** The name under which a run keeps its daily returns. A window follows the security that had the ticker on day 0. */
  securityOn(named: Named, date: string): string | null {
    const key = this.keyOn(named, date);
    if (key === undefined || !this.series.has(key)) return null;
    return typeof key === 'number' ? `#${key}` : key;
  }

  /** Of a name that `securityOn` gave, or of a ticker's key, which in CRSP several PERMNOs may have had in turn. */
  dailyOf(security: string): DailySeries {
    const known = this.daily.get(security);
    if (known) return known;
    const own = this.series.get(/^#\d+$/.test(security) ? Number(security.slice(1)) : security);
    const series = this.holders.has(security)
      ? this.dailyOfTicker(security)
      : (own?.closeToCloseSeries() ?? NO_DAYS);
    this.daily.set(security, series);
    return series;
  }

  private dailyOfTicker(ticker: string): DailySeries {
    const keys = [ticker, ...(this.holders.get(ticker)?.keys() ?? [])];
    const days = keys.flatMap((key) => this.series.get(key)?.days() ?? []);
    const dates = [...new Set(days.map(({ date }) => date))].sort();
    const returns = dates.map(this.returnsOf({ ticker, permno: null }));
    return seriesOf(
      dates,
      returns.map((day) => (typeof day === 'string' ? null : day.closeToClose)),
    );
  }

  private keyOn({ ticker, tickerThen, permno }: Named, date: string): SecurityKey | undefined {
    if (permno !== null && this.hasPermnos) return permno;
    if (ticker === null) return undefined;
    const then = tickerThen ?? ticker;
    return this.holderOn(then, date) ?? this.byTicker(tickerKey(ticker), tickerKey(then), date);
  }

  /** An old ticker that still trades when the new one begins is another firm's. */
  private byTicker(today: string, old: string, date: string): string {
    const firstDate = this.series.get(today)?.firstDate;
    if (!firstDate) return old;
    return firstDate <= date || this.series.get(old)?.on(firstDate) ? today : old;
  }

  /** Two classes of one firm can share a ticker in CRSP. Neither is then the right one. */
  private holderOn(ticker: string, date: string): number | undefined {
    const spans = [...(this.holders.get(tickerKey(ticker)) ?? [])];
    const [holder, rival] = spans.filter(([, { first, last }]) => first <= date && date <= last);
    return holder && !rival && this.series.has(holder[0]) ? holder[0] : undefined;
  }
}
