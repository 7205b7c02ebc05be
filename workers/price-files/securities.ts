import type { Disclosure } from '../../core/disclosure/disclosure.ts';
import type { ReturnsOn } from '../../core/market/returns.ts';
import { tickerKey } from '../../core/market/ticker.ts';
import type { History, SecurityKey } from './history.ts';
import type { Series } from './series.ts';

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
  private hasPermnos = false;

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

  returnsOf({ ticker, tickerThen, permno }: Named): ReturnsOn {
    return (date) => {
      if (permno !== null && this.hasPermnos) {
        const series = this.series.get(permno);
        return series ? (series.on(date) ?? 'missing_price') : 'no_prices';
      }
      if (ticker === null) return permno === null ? 'no_ticker' : 'no_prices';
      const then = tickerThen ?? ticker;
      const series = this.holderOn(then, date) ?? this.byTicker(ticker, then, date);
      return series?.on(date) ?? (this.has(ticker) || this.has(then) ? 'missing_price' : 'no_prices');
    };
  }

  /** An old ticker that still trades when the new one begins is another firm's. */
  private byTicker(ticker: string, then: string, date: string): Series | undefined {
    const [today, old] = [this.series.get(tickerKey(ticker)), this.series.get(tickerKey(then))];
    if (!today?.firstDate) return old;
    return today.firstDate <= date || old?.on(today.firstDate) ? today : old;
  }

  /** Two classes of one firm can share a ticker in CRSP. Neither is then the right one. */
  private holderOn(ticker: string, date: string): Series | undefined {
    const spans = [...(this.holders.get(tickerKey(ticker)) ?? [])];
    const [holder, rival] = spans.filter(([, { first, last }]) => first <= date && date <= last);
    return holder && !rival ? this.series.get(holder[0]) : undefined;
  }
}
